#pragma once

#include <span>

#include "ratoon/base/buffer.h"
#include "ratoon/base/state.h"

namespace ratoon {

// Adam (Kingma and Ba, 2015), with weight decay kept apart from the gradient.
template <class Real>
class Adam {
 public:
  static constexpr double kMeanMemory = 0.9, kSquareMemory = 0.999;

  // What is the same for every variable in one step.
  struct Pace {
    Real rate, retained, first_correction, second_correction;
  };

  explicit Adam(size_t variables);

  // Each step shrinks the variables by the share `rate * decay`.
  void begin_step(double rate, double decay);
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
  Pace pace_{};
};

}  // namespace ratoon
