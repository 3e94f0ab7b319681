#pragma once

#include "ratoon/learn/program/hill_climb.h"
#include "ratoon/learn/program/size_budget.h"

namespace ratoon {

// How one lineage searches.
struct Hyperparameters {
  Geometry geometry;
  int vote_shift = 0;
  double instruction_price = 1, weight_price = 1;  // Times the usual ones.
  size_t fewest_examples = 0;                      // In play and in a batch, from the start.
};

// One program that evolves strand by strand.
class Lineage {
 public:
  // The task and the workers must outlive it.
  Lineage(const Task& task, Genome genome, const SizeBudget& size_budget, Hyperparameters settings,
          uint64_t seed, Workers& workers);

  void step();

  const Genome& genome() const { return genome_; }
  std::vector<int32_t> validation_totals() const { return validation_.totals(genome_.biases); }

  void transfer(State& state);

  // What the last generation did.
  struct Record {
    // The shares of its climbs that ended so.
    double born = 0, died = 0, rewired = 0, reweighted = 0;
    double diversity = 0;  // The share of a sample of voters whose sequences of operations differ.
    double pair_loss = 0;
  };
  const Record& record() const { return record_; }
  size_t mutants() const { return mutants_; }
  size_t bytes() const { return bytes_; }
  double work() const { return work_; }  // See StoppingRule.

 private:
  struct Schedule;

  void admit_examples(size_t wanted);
  size_t affordable_batch_blocks() const;
  double work_of(size_t climbs, std::span<const Sensor> usual_sensors) const;
  Prices prices() const;
  static std::vector<Sensor> draw_donors(const Genome::Ensemble& ensemble, Random& random);
  std::vector<Bytes> draw_parents(Genome::Ensemble& ensemble, const Schedule& schedule,
                                  Random& random) const;
  void run_climbs(const HillClimb::Context& context, std::span<Bytes> strands,
                  std::vector<VoterBatch::Member>& vote_changes);

  const Task& task_;
  const Hyperparameters settings_;
  const uint64_t seed_;
  Workers& workers_;
  Genome genome_;
  SizeBudget size_budget_;
  CachedScores training_, validation_;
  Batch batch_;
  std::vector<HillClimb> climbs_;  // One for each worker.
  std::vector<Proposal> proposals_;
  size_t generation_ = 0;
  size_t climbs_run_;
  size_t bytes_;  // Of its voters.
  Record record_;
  size_t mutants_ = 0;
  double work_ = 0;
};

}  // namespace ratoon
