#pragma once

#include "ratoon/learn/network/batch_evaluator.h"

namespace ratoon {

// The share of an evolution strategy's learning rate that is left when the budget is spent.
inline constexpr double kRateFloor = 0.002;

// One way to search for a network's weights.
class WeightSearch {
 public:
  virtual ~WeightSearch() = default;

  // One generation, on the batch that the evaluator has drawn but not loaded. `spent` drives
  // annealing.
  virtual void step(size_t generation, double spent) = 0;
  // Calls `consider` with each set of weights that may be saved. Several members in one set vote.
  virtual void offer(const std::function<void(Buffer<float>)>& consider) = 0;

  // A typical member's loss on the last batch: the median, or that of the unperturbed weights.
  double batch_loss() const { return batch_loss_; }
  size_t invalid_losses() const { return invalid_losses_; }
  // Further columns of the history.
  virtual std::vector<Figure> figures() const { return {}; }

  // Its members as they stand, or just its centre.
  virtual std::vector<Buffer<float>> members(size_t most) = 0;

  void transfer(State& state) {
    state(batch_loss_, invalid_losses_);
    transfer_search(state);
  }

 protected:
  virtual void transfer_search(State& state) = 0;

  void note(std::span<const double> losses) {
    batch_loss_ = losses[ranking(losses)[losses.size() / 2]];
    invalid_losses_ += count_invalid(losses);
  }

  double batch_loss_ = std::numeric_limits<double>::quiet_NaN();
  size_t invalid_losses_ = 0;
};

inline Buffer<float> copy_of(std::span<const float> weights) {
  Buffer<float> copy(weights.size());
  std::ranges::copy(weights, copy.begin());
  return copy;
}

// The evaluator must outlive each of these.
std::unique_ptr<WeightSearch> make_genetic_search(BatchEvaluator& evaluator);
std::unique_ptr<WeightSearch> make_strategy_search(BatchEvaluator& evaluator);
std::unique_ptr<WeightSearch> make_device_genetic_search(BatchEvaluator& evaluator);
std::unique_ptr<WeightSearch> make_device_strategy_search(BatchEvaluator& evaluator);

}  // namespace ratoon
