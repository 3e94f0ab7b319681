#pragma once

#include "ratoon/network/fitness.h"
#include "ratoon/network/input_batch.h"
#include "ratoon/network/units.h"

namespace ratoon {

// One thread's pass of one block of examples through a network. Its arrays are laid out as units.h
// says. `weights` is always the whole network's, and `labels` the block's.
class Pass {
 public:
  // The network must outlive it.
  explicit Pass(const Network& network);

  // Multiplies the examples by a matrix of `columns` for each input, giving a row for each column.
  void project(const LeftMatrix& examples, const float* matrix, size_t columns, float* rows);
  // A pass has two halves. The first fills first_sums(), and the second goes on from there.
  void begin(const LeftMatrix& examples, const float* weights);
  float* first_sums() { return first_sums_.data(); }
  // A nudge has the signs of all layers, one after the other.
  void finish(const float* weights, Nudge nudge = {});

  // After a pass, these fill a block of values.
  void pick(int32_t* picks) const;
  // With cross-entropy as the fitness, `picks` is left alone.
  void judge(Fitness fitness, const int32_t* labels, float* losses, int32_t* picks) const;

  // After begin(), finishes the pass and finds the slope of each example's cross-entropy by each
  // unit's sum.
  void backpropagate(const float* weights, const int32_t* labels);

  const std::vector<Layer>& layers() const { return layers_; }
  size_t examples() const { return examples_; }
  // A hidden layer's outputs end with a row of ones.
  const float* outputs(size_t layer) const { return outputs_[layer].data(); }
  const float* slopes(size_t layer) const { return slopes_[layer].data(); }
  // For those who estimate the slopes in another way.
  std::span<float> writable_slopes(size_t layer) { return slopes_[layer]; }

  static double memory(const Network& network) {
    return 4.0 * sizeof(float) * kBlockExamples * network.unit_count();
  }

 private:
  void smooth_loss(const int32_t* labels, float* losses, float* slopes) const;

  const std::vector<Layer>& layers_;
  bool is_regression_;
  size_t examples_ = 0;
  Buffer<float> by_example_, first_sums_;
  std::vector<Buffer<float>> outputs_, slopes_;
};

}  // namespace ratoon
