#pragma once

#include <deque>

#include "ratoon/search/selection.h"

namespace ratoon {

// The rows that no other beats, in rising order. Of equal rows the first counts. A row beats
// another if it is lower in one of its finite values and higher in none.
Indices non_dominated(std::span<const double> table, size_t objectives);

// So many rows of a front, in rising order, that cover it well.
Indices spread_over(std::span<const double> table, size_t objectives, size_t count);

// Every point so far that no other beats.
class Front {
 public:
  struct Rows {
    std::vector<double> points, objectives;
  };

  void add(std::span<const double> point, std::span<const double> objectives);
  // In the order of the first objective.
  Rows rows();
  size_t size();

  void transfer(State& state) { state(variables_, width_, points_, objectives_, pruned_); }

 private:
  void prune();
  size_t count() const { return objectives_.size() / width_; }

  size_t variables_ = 1, width_ = 1;
  // Beaten points stay until many have come, as they are found far faster together.
  std::deque<double> points_;
  std::vector<double> objectives_;
  size_t pruned_ = 0;  // How many were left last time.
};

}  // namespace ratoon
