#pragma once

#include "ratoon/learn/synthesis/problem.h"

namespace ratoon::synth {

// As checkpoints hold an expression of a problem.
void transfer_expression(State& state, Expression& expression, const Problem& problem);

// An expression, and how it does on all the labelled rows.
struct Solution {
  Expression expression;
  CaseErrors errors{SIZE_MAX, 0};
  // Of the expression and its errors together or, if it has none, its oddness.
  double bits = std::numeric_limits<double>::infinity();
  uint64_t fingerprint = 0;

  bool fails_less_than(const Solution& other) const {
    return std::pair(errors.failures, bits) < std::pair(other.errors.failures, other.bits);
  }
  void transfer(State& state, const Problem& problem);
};

// The shortest expressions that fit the labelled rows, and differ from each other elsewhere.
class Shortlist {
 public:
  // Whether one of so many bits might be taken.
  bool has_room_for(double bits) const;
  void offer(const Solution& fit);
  // Shortest first.
  const std::vector<Solution>& fits() const { return fits_; }
  void clear() { fits_.clear(); }
  void transfer(State& state, const Problem& problem);

 private:
  std::vector<Solution> fits_;
};

}  // namespace ratoon::synth
