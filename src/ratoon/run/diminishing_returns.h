#pragma once

// Whether more time still pays, in a run without a budget. Time is the learner's count of its work
// and not the clock's, so the answer is the same on every machine.

#include <vector>

#include "ratoon/base/state.h"

namespace ratoon {

class DiminishingReturns {
 public:
  // After each validation. The loss is in examples: see StoppingRule.
  void note(double work, double loss);

  // Whether the later half of the work has gained less than its price.
  bool have_set_in() const;
  // A forecast of the work by which they will have, once there is enough to go by.
  std::optional<double> expected_end() const;

  void transfer(State& state) { state(work_, best_losses_, log_forecasts_, forecasts_); }

 private:
  // The gain of the later half of the work, over its price.
  double payoff() const;

  std::vector<double> work_, best_losses_;
  double log_forecasts_ = 0;  // Their sum. One alone is too noisy to show.
  size_t forecasts_ = 0;
};

}  // namespace ratoon
