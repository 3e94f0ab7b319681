#pragma once

#include <span>

#include "ratoon/base/buffer.h"
#include "ratoon/base/state.h"

namespace ratoon {

// What is the same for every variable in one step of Adam.
struct AdamPace {
  static constexpr double kMeanMemory = 0.9, kSquareMemory = 0.999;

  // Steps count from 1. Each shrinks the variables by the share `rate * decay`.
  static AdamPace of_step(size_t step, double rate, double decay);

  double corrected_rate, retained, square_correction;
};

// Adam (Kingma and Ba, 2015), with weight decay kept apart from the gradient.
template <class Real>
class Adam {
 public:
  explicit Adam(size_t variables);

  void begin_step(double rate, double decay) { pace_ = AdamPace::of_step(++steps_, rate, decay); }
  // Moves the variables from `first` on against their gradient. Threads may move separate ranges.
  void descend(size_t first, std::span<const Real> gradient, std::span<Real> variables);

  void transfer(State& state) {
    state.same_size(means_);
    state.same_size(squares_);
    state(steps_);
  }

 private:
  Buffer<Real> means_, squares_;
  size_t steps_ = 0;
  AdamPace pace_{};
};

}  // namespace ratoon
