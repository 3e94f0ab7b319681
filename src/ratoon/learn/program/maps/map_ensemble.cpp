#include "ratoon/learn/program/maps/map_ensemble.h"

#include <cmath>
#include <numeric>

#include "ratoon/learn/program/maps/map_variation.h"
#include "ratoon/learn/program/maps/tuning.h"
#include "ratoon/machine/operations.h"

namespace ratoon {
namespace {

// The scores take turns on readings of this many bytes in all, which then stay in the cache.
constexpr size_t kTurnBytes = size_t{4} << 20, kFewestReadingsPerTurn = 32;
// The bias is climbed once for this many weights.
constexpr size_t kWeightsPerBias = 256;
// A candidate's weights start from nothing, so they get more and longer steps than living ones.
constexpr int kCandidateRounds = 3;
// A class's weights lose their lowest bit in a program, which saves most of them a factor.
constexpr int kClassWeightDivisor = 2;

int divide_to_nearest(int64_t value, int divisor) {
  return static_cast<int>((value + (value < 0 ? -divisor : divisor) / 2) / divisor);
}

int largest_step(size_t readings) {
  constexpr double kWholeGoal = static_cast<double>(kGoal) * kWeightUnit / kReadingSpread;
  return static_cast<int>(map_tuning::kStep * kWholeGoal /
                          std::sqrt(static_cast<double>(readings)));
}

}  // namespace

MapEnsemble::MapEnsemble(const Schema& schema, const Folds& folds, size_t cells, bool is_hinge,
                         Workers& workers)
    : schema_(schema),
      folds_(folds),
      workers_(workers),
      cells_(cells),
      outputs_(schema.outputs() == 2 ? 1 : schema.outputs()),
      weight_divisor_(schema.is_regression() ? kGoal * kWeightUnit / kTallyPerScore
                                             : kClassWeightDivisor) {
  const Examples& examples = folds.examples;
  for (size_t i = 0; i < folds.sets() * outputs_; ++i) {
    Buffer<int16_t> goals(KeptReadings::padded(examples.size()), 0),
        limits(KeptReadings::padded(examples.size()), 0);
    for (size_t example = 0; example < examples.size(); ++example) {
      const double goal = schema.is_regression() ? schema.units.score(examples.targets[example])
                          : examples.labels[example] == tally_of(i % outputs_) ? 1
                                                                               : -1;
      goals[example] =
          static_cast<int16_t>(std::lround(std::clamp(goal * kGoal, -6.0 * kGoal, 6.0 * kGoal)));
      if (folds.fold_of[example] != i / outputs_)
        limits[example] = is_hinge && goal < 0 ? -kResidualLimit : kResidualLimit;
    }
    scores_.emplace_back(std::move(goals), std::move(limits), is_hinge);
  }
}

void MapEnsemble::add(std::vector<KeptReadings> maps) {
  std::ranges::move(maps, std::back_inserter(maps_));
  for (LinearScore& score : scores_) score.resize(readings());
}

void MapEnsemble::remove(std::vector<size_t> numbers) {
  std::ranges::sort(numbers, std::greater());
  workers_.for_each(scores_.size(), [&](size_t i, size_t /*worker*/) {
    for (const size_t number : numbers) {
      for (size_t cell = 0; cell < cells_; ++cell)
        scores_[i].set_weight(number * cells_ + cell, maps_[number].cell(cell), 0);
      scores_[i].erase(number * cells_, cells_);
    }
  });
  for (const size_t number : numbers) maps_.erase(maps_.begin() + number);
}

size_t MapEnsemble::climb(Random& random) {
  if (maps_.empty()) return 0;
  const size_t examples = folds_.examples.size();
  const double price =
      map_tuning::kPricePerReading * readings() + map_tuning::kPricePerExample * examples;
  const WeightSteps steps{.largest = largest_step(readings()),
                          .price = std::llround(price * kReadingSpread * kReadingSpread)};
  std::vector<std::pair<uint32_t, Readings>> order(readings());
  for (uint32_t i = 0; i < order.size(); ++i) order[i] = {i, reading(i)};
  random.shuffle(order);
  const uint64_t key = random.bits();
  const size_t per_turn = std::max(kTurnBytes / examples, kFewestReadingsPerTurn);
  for (size_t first = 0; first < order.size(); first += per_turn) {
    const size_t end = std::min(first + per_turn, order.size());
    // A score stays with its rank from turn to turn, so ranks exchange them only after the last.
    workers_.share_out(
        scores_.size(),
        [&](size_t i, size_t /*worker*/) {
          Random stream(key, "weights", first, i);
          for (size_t turn = first; turn < end; ++turn) {
            if (turn % kWeightsPerBias == 0) scores_[i].climb_bias(stream);
            scores_[i].climb(order[turn].first, order[turn].second, steps, stream);
          }
        },
        [&](size_t i, State& state) {
          if (end == order.size()) state(scores_[i]);
        });
  }
  return readings() * scores_.size() * WeightSteps::kMutantsPerRound;
}

int64_t MapEnsemble::importance(size_t number) const {
  int64_t sum = 0;
  for (const LinearScore& score : std::span(scores_).first(outputs_)) {
    for (size_t i = number * cells_; i < (number + 1) * cells_; ++i)
      sum += score.weight(i) * score.weight(i);
  }
  return sum;
}

int64_t MapEnsemble::gain_of(const KeptReadings& candidate, size_t first, size_t count,
                             Random& random) const {
  const WeightSteps steps{.largest = largest_step(cells_), .rounds = kCandidateRounds};
  int64_t gain = 0;
  for (size_t cell = 0; cell < cells_; ++cell) {
    for (const LinearScore& score : std::span(scores_).first(outputs_)) {
      const Moments moments =
          moments_of(candidate.cell(cell), score.errors(first, KeptReadings::padded(count)));
      gain += climb_weight(0, moments, steps, random).gain;
    }
  }
  return gain;
}

std::vector<int32_t> MapEnsemble::validation_totals() const {
  const size_t tallies = schema_.outputs();
  std::vector<int32_t> totals(folds_.validated.size() * tallies);
  for (size_t row = 0; const uint32_t example : folds_.validated) {
    for (size_t output = 0; output < outputs_; ++output) {
      const LinearScore& score = scores_[folds_.validating_set(example) * outputs_ + output];
      totals[row * tallies + tally_of(output)] =
          score.score(example) * (kWeightUnit / weight_divisor_);
    }
    ++row;
  }
  return totals;
}

std::pair<Bytes, std::vector<int64_t>> MapEnsemble::write(const PlaneStack& stack) const {
  const size_t tallies = schema_.outputs();
  const auto saved = std::span(scores_).last(outputs_);
  Bytes strands = stack.strands;
  std::vector<int64_t> biases(tallies);
  for (size_t output = 0; output < outputs_; ++output)
    biases[tally_of(output)] = saved[output].bias() * (kWeightUnit / weight_divisor_);
  WeightedMap weighted{{}, std::vector<int32_t>(cells_ * tallies)};
  for (size_t number = 0; number < maps_.size(); ++number) {
    weighted.map = map(number);
    for (size_t cell = 0; cell < cells_; ++cell) {
      for (size_t output = 0; output < outputs_; ++output) {
        weighted.weights[cell * tallies + tally_of(output)] =
            divide_to_nearest(saved[output].weight(number * cells_ + cell), weight_divisor_);
      }
    }
    write_map(weighted, number, stack, strands);
    for (size_t i = 0; i < weighted.weights.size(); ++i)
      biases[i % tallies] -= weighted.weights[i] * maps_[number].cell(i / tallies).centre;
  }
  return {std::move(strands), std::move(biases)};
}

void MapEnsemble::take_weights(const MapProgram& program) {
  const size_t tallies = schema_.outputs();
  workers_.for_each(scores_.size(), [&](size_t i, size_t /*worker*/) {
    // With two classes, only the difference of their tallies counts.
    const auto of_output = [&](const auto* row) {
      return int64_t{row[tally_of(i % outputs_)]} - (tallies == 2 ? row[0] : 0);
    };
    int64_t bias = of_output(program.biases.data());
    for (size_t index = 0; index < readings(); ++index) {
      const int64_t weight =
          of_output(&program.maps[index / cells_].weights[index % cells_ * tallies]);
      scores_[i].set_weight(
          index, reading(index),
          std::clamp<int64_t>(weight * weight_divisor_, -kHeaviestWeight, kHeaviestWeight));
      bias += weight * reading(index).centre;
    }
    scores_[i].set_bias(divide_to_nearest(bias, kWeightUnit / weight_divisor_));
  });
}

// Residuals follow from the weights exactly, so they are not stored.
void MapEnsemble::transfer(State& state) {
  std::vector<std::vector<int16_t>> weights(scores_.size(), std::vector<int16_t>(readings()));
  std::vector<int> biases(scores_.size());
  for (size_t i = 0; i < scores_.size(); ++i) {
    for (size_t index = 0; index < readings(); ++index)
      weights[i][index] = static_cast<int16_t>(scores_[i].weight(index));
    biases[i] = scores_[i].bias();
    state.same_size(weights[i]);
  }
  state.same_size(biases);
  if (!state.is_loading()) return;
  workers_.for_each(scores_.size(), [&](size_t i, size_t /*worker*/) {
    for (size_t index = 0; index < readings(); ++index)
      scores_[i].set_weight(index, reading(index), weights[i][index]);
    scores_[i].set_bias(biases[i]);
  });
}

}  // namespace ratoon
