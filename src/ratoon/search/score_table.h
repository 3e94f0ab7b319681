#pragma once

#include <cmath>
#include <compare>
#include <span>

#include "ratoon/search/space.h"

namespace ratoon {

// How good a point is by the feasibility rule: any feasible point beats any other, and the others
// rank by how far they miss. Both are infinite for an evaluation that has failed.
struct Grade {
  double violation = kInfinity;  // The sum of the constraints' values above 0.
  double loss = kInfinity;       // The first objective.

  bool is_feasible() const { return violation == 0; }
  bool has_failed() const { return violation == kInfinity; }
  auto operator<=>(const Grade&) const = default;
};

// What is told of some points. Each has a row: its objectives, of which lower is better, and then
// its constraints, which hold at 0 and below.
struct ScoreTable {
  std::span<const double> table;
  size_t objectives = 1, constraints = 0;
  // If there are any, these rank the points in place of the table.
  std::span<const double> merits{};

  size_t width() const { return objectives + constraints; }
  size_t count() const { return table.size() / width(); }
  std::span<const double> row(size_t point) const {
    return table.subspan(point * width(), width());
  }
  // Whether all of a row's values are finite.
  bool is_valid(size_t point) const {
    for (const double value : row(point)) {
      if (!std::isfinite(value)) return false;
    }
    return true;
  }
  // An infeasible point needs no objective, since many are undefined outside their constraints.
  Grade grade(size_t point) const {
    double violation = 0;
    for (const double value : row(point).subspan(objectives)) {
      if (!std::isfinite(value)) return {};
      if (value > 0) violation += value;
    }
    if (is_valid(point)) return {violation, row(point).front()};
    return violation > 0 ? Grade{violation} : Grade{};
  }
};

}  // namespace ratoon
