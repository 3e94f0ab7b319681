#pragma once

// Ranks a generation under constraints, for any optimizer, by an augmented Lagrangian. Such a merit
// is smooth across a boundary, so a search can follow one, or settle in a corner of many.
//
// The multipliers are not found by trial. At an optimum they cancel the objective's slope, so they
// are fitted: they leave the least variance in f + Σ λ g over the recent members. Everything is
// measured in the spreads of those members, so no scale of f or of any g matters.

#include <deque>

#include "ratoon/base/state.h"
#include "ratoon/search/score_table.h"

namespace ratoon {

class Lagrangian {
 public:
  // A loss for each member, which compares only with the others of this call. `groups` is empty, or
  // has a key for each member that stands for its integers and choices: slopes are measured within
  // groups, since a jump between two says nothing of them.
  std::vector<double> merits(const ScoreTable& scores, std::span<const uint64_t> groups,
                             size_t dimensions);

  void transfer(State& state) { state(deviations_, multipliers_); }

 private:
  // Returns the mean row of the largest group, or nothing if no member is valid.
  std::vector<double> observe(const ScoreTable& scores, std::span<const uint64_t> groups,
                              size_t dimensions);

  std::deque<std::vector<double>> deviations_;  // Recent rows, less their groups' means.
  std::vector<double> multipliers_;
};

}  // namespace ratoon
