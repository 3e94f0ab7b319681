#pragma once

// Evolves a program from input and output cases. docs/synthesis.md explains the method.

#include <deque>

#include "ratoon/base/options.h"
#include "ratoon/learn/learner.h"
#include "ratoon/learn/synthesis/island.h"

namespace ratoon {

struct SynthesisOptions {
  size_t islands = 4;
  size_t population = 600;

  void declare(OptionTable& table);
};

// Each output is sought on its own, and becomes one strand. The cases are both the training and the
// validation examples, and an evaluation is one execution on one case.
class Synthesis final : public Learner {
 public:
  // The cases and the workers must outlive it. After the pulse has thrown, only program() and the
  // figures are of use.
  Synthesis(const Cases& cases, const SynthesisOptions& options, uint64_t seed, Workers& workers,
            Pulse pulse = {});

  void step(std::optional<double> spent) override;
  Score validate() override;
  Evolved candidate() const override { return ProgramModel{program()}; }
  size_t evaluations() const override;
  std::vector<Figure> figures() const override;
  StoppingRule stopping_rule() const override {
    return {.patience = SIZE_MAX / 2, .is_solved = is_solved()};
  }
  bool is_solved() const;
  void transfer(State& state) override;

  // Makes the best strands as short as it can.
  void simplify();
  Bytes program() const;

 private:
  struct Output {
    Output(const Cases& cases, size_t index) : problem(cases, index), genes(problem) {}

    Problem problem;
    CaseGenes genes;
    std::deque<Island> islands;
    Solution best;
  };

  const uint64_t seed_;
  Workers& workers_;
  const Pulse pulse_;
  std::deque<Output> outputs_;
};

}  // namespace ratoon
