#pragma once

#include "ratoon/learn/synthesis/case_genes.h"
#include "ratoon/search/brood_ga.h"

namespace ratoon {

struct Solution {
  Bytes body;
  CaseErrors errors{SIZE_MAX};

  void transfer(State& state) { state(body, errors); }
};

// One population that works on one problem, on one thread. It starts afresh when it stalls.
class alignas(64) Island {
 public:
  // The problem and the genes must outlive it.
  Island(const Problem& problem, const CaseGenes& genes, size_t population, uint64_t seed,
         const Pulse& pulse = {});

  void run_generation();
  void transfer(State& state);

  // Over all its starts.
  const Solution& best() const { return best_; }
  size_t executions() const { return evaluator_.executions(); }
  size_t restarts() const { return starts_ > 0 ? starts_ - 1 : 0; }

 private:
  BroodOptions breeding() const {
    return {.pairs = population_, .brood = 1, .selection = Selection::kLexicase};
  }
  Bytes breed(const Bytes& mother, const Bytes& father, Random& random) const;
  void draw_sample();
  void evaluate(const std::vector<Bytes>& bodies);
  void examine_leaders(const std::vector<Bytes>& bodies);
  void consider(const Bytes& body);

  const Problem& problem_;
  const CaseGenes& genes_;
  const size_t population_;
  Random random_;
  CaseEvaluator evaluator_;
  std::optional<BroodGa<Bytes>> ga_;
  std::vector<uint32_t> sample_;
  // Cases on which a body that was right on its sample failed.
  std::vector<uint32_t> counterexamples_;
  ErrorTable errors_;
  Solution best_;
  CaseErrors record_;  // Since the last start.
  size_t generations_ = 0, last_record_ = 0, starts_ = 0;
};

// Replaces it by the smallest body that it finds which does at least as well. Small bodies
// generalise better. If the pulse throws, the solution is as far as it got.
void simplify(Solution& solution, const Problem& problem, const CaseGenes& genes, Random& random,
              const Pulse& pulse);

}  // namespace ratoon
