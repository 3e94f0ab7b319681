#pragma once

#include "ratoon/learn/program/maps/folds.h"
#include "ratoon/learn/program/maps/kept_readings.h"
#include "ratoon/learn/program/maps/map_program.h"
#include "ratoon/learn/program/maps/weight_climb.h"

namespace ratoon {

// The living maps with their readings, and the weights that evolve on them: for each set of the
// folds, one score for each class against the rest. Two classes need only one.
class MapEnsemble {
 public:
  // The arguments must outlive it. Each map has `cells` readings.
  MapEnsemble(const Schema& schema, const Folds& folds, size_t cells, bool is_hinge,
              Workers& workers);

  size_t size() const { return maps_.size(); }
  const Sensor& map(size_t number) const { return maps_[number].map(); }
  size_t score_count() const { return scores_.size(); }

  // New maps have no weights yet.
  void add(std::vector<KeptReadings> maps);
  void remove(std::vector<size_t> numbers);
  // Gives each weight one turn against its mutants, and says how many those were.
  size_t climb(Random& random);

  // These two see only the examples that the first set learns from, so its validation stays fair.
  // How far the scores lean on a map: the sum of its squared weights.
  int64_t importance(size_t number) const;
  // What weights could gain on a map that has read `count` examples from `first` on.
  int64_t gain_of(const KeptReadings& candidate, size_t first, size_t count, Random& random) const;

  // A row of tallies for each validated example, each from the set that has not learned from it.
  std::vector<int32_t> validation_totals() const;
  // The tally of a program that stands for one goal.
  int goal_tally() const { return kGoal * kWeightUnit / weight_divisor_; }
  // The strands of the saved set's maps, and the biases that go with them.
  std::pair<Bytes, std::vector<int64_t>> write(const PlaneStack& stack) const;
  // Gives every set a program's weights. Its maps must be the living ones.
  void take_weights(const MapProgram& program);

  // Of the weights alone. The maps must be there already.
  void transfer(State& state);

 private:
  Readings reading(size_t index) const { return maps_[index / cells_].cell(index % cells_); }
  size_t readings() const { return maps_.size() * cells_; }
  // The tally that an output votes for.
  size_t tally_of(size_t output) const { return output + schema_.outputs() - outputs_; }

  const Schema& schema_;
  const Folds& folds_;
  Workers& workers_;
  const size_t cells_, outputs_;
  const int weight_divisor_;  // From a weight here to one in a program.
  std::vector<KeptReadings> maps_;
  std::vector<LinearScore> scores_;  // For each set, its outputs.
};

}  // namespace ratoon
