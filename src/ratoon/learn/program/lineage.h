#pragma once

#include "ratoon/learn/program/allowance.h"
#include "ratoon/learn/program/contest.h"

namespace ratoon {

// How one lineage searches.
struct Style {
  Geometry geometry;
  int leverage = 0;
  double instruction_price = 1, weight_price = 1;  // Times the usual ones.
  size_t fewest_examples = 0;                      // In play and in a batch, from the start.
};

// One program that evolves strand by strand.
class Lineage {
 public:
  // The task and the workers must outlive it.
  Lineage(const Task& task, Genome genome, const Allowance& allowance, Style style, uint64_t seed,
          Workers& workers);

  void step();

  const Genome& genome() const { return genome_; }
  std::vector<int32_t> validation_totals() const { return validation_.totals(genome_.biases); }

  void transfer(State& state);

  // What the last generation did.
  struct Record {
    // The shares of its contests that ended so.
    double born = 0, died = 0, rewired = 0, reweighted = 0;
    double diversity = 0;  // The share of a sample of voters whose sequences of operations differ.
    double duel_loss = 0;
  };
  const Record& record() const { return record_; }
  size_t mutants() const { return mutants_; }
  size_t bytes() const { return bytes_; }

 private:
  struct Schedule;

  void admit_examples(size_t wanted);
  size_t affordable_batch_blocks() const;
  Prices prices() const;
  static std::vector<Sensor> draw_donors(const Genome::Flock& flock, Random& random);
  std::vector<Bytes> draw_entrants(Genome::Flock& flock, const Schedule& schedule,
                                   Random& random) const;
  void hold_contests(const Contest::Rules& rules, std::span<Bytes> strands,
                     std::vector<Poll::Voter>& vote_changes);

  const Task& task_;
  const Style style_;
  const uint64_t seed_;
  Workers& workers_;
  Genome genome_;
  Allowance allowance_;
  Standings training_, validation_;
  Batch batch_;
  std::vector<Contest> contests_;  // One for each worker.
  std::vector<Proposal> proposals_;
  size_t generation_ = 0;
  size_t contests_held_;
  size_t bytes_;  // Of its voters.
  Record record_;
  size_t mutants_ = 0;
};

}  // namespace ratoon
