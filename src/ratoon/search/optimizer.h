#pragma once

#include "ratoon/base/state.h"
#include "ratoon/search/space.h"

namespace ratoon {

inline constexpr size_t kMaxPopulation = size_t{1} << 30;

// A search over vectors of float or double, driven from outside: ask for each member of a
// generation, score it, and tell the losses. Lower is better. A loss that is NaN or infinite ranks
// last and is counted. What it asks for depends only on its seed and on what it was told.
template <class Real>
class Optimizer {
 public:
  virtual ~Optimizer() = default;

  // The size of the present generation.
  virtual size_t population() const = 0;
  // Writes one member, the same one until the next tell(). Threads may ask for different members
  // at once.
  virtual void ask(size_t member, std::span<Real> point) = 0;
  // The whole generation, one member after another.
  std::vector<Real> ask_all();
  // Takes a loss for each member and moves to the next generation. `spent` is the share of the
  // budget that is used up, which drives annealing.
  void tell(std::span<const double> losses, double spent = 0);

  const Space& space() const { return space_; }
  size_t generation() const { return generation_; }
  size_t evaluations() const { return evaluations_; }
  size_t invalid_losses() const { return invalid_losses_; }
  // The lowest valid loss that was ever told, and its point, which is empty until there is one.
  double best_loss() const { return best_loss_; }
  std::span<const Real> best_point() const { return best_point_; }

  // Loading needs an optimizer that was made with the same arguments.
  void transfer(State& state) {
    state(generation_, evaluations_, invalid_losses_, best_loss_, best_point_);
    transfer_search(state);
  }

 protected:
  virtual void transfer_search(State& state) = 0;
  explicit Optimizer(Space space) : space_(std::move(space)) {}

  // Makes the next generation. generation() already counts it.
  virtual void advance(std::span<const double> losses, double spent) = 0;

  // Throws InputError unless a population of this size can be ranked.
  static size_t checked_population(size_t population);

 private:
  Space space_;
  size_t generation_ = 0, evaluations_ = 0, invalid_losses_ = 0;
  double best_loss_ = kInfinity;
  std::vector<Real> best_point_;
};

// Falls in a straight line from 1 to `floor` as the budget is spent.
inline double annealing(double spent, double floor) { return 1 - (1 - floor) * spent; }

}  // namespace ratoon
