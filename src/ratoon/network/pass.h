#pragma once

#include "ratoon/base/noise.h"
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
  void finish(const float* weights) { finish(weights, {}); }

  // After a pass, these fill a block of values.
  void pick(int32_t* picks) const;
  // With cross-entropy as the fitness, `picks` is left alone.
  void judge(Fitness fitness, const int32_t* labels, float* losses, int32_t* picks) const;

  // Two ways to find the slope of each example's loss by each unit's sum, after begin(). Both leave
  // the outputs of a plain pass behind.

  // The exact slopes of the cross-entropy.
  void backpropagate(const float* weights, const int32_t* labels);
  // An estimate from forward passes alone. In each pair of passes every unit is nudged by `sigma`
  // one way and then the other, differently on each example.
  struct Probing {
    Fitness fitness;  // A sum over examples.
    size_t pairs;
    float sigma;
  };
  // Returns how many of the passes had a loss that is not finite. Those teach nothing.
  size_t probe(const float* weights, const int32_t* labels, Probing probing, Random& random);

  // A hidden layer's outputs end with a row of ones.
  const float* outputs(size_t layer) const { return outputs_[layer].data(); }
  const float* slopes(size_t layer) const { return slopes_[layer].data(); }

  static double memory(const Network& network) {
    return 4.0 * sizeof(float) * kBlockExamples * network.unit_count();
  }

 private:
  void finish(const float* weights, Nudge nudge);

  void smooth_loss(const int32_t* labels, float* losses, float* slopes) const;

  const std::vector<Layer>& layers_;
  bool is_regression_;
  size_t examples_ = 0;
  Buffer<float> by_example_, first_sums_;
  std::vector<Buffer<float>> outputs_, slopes_;
  Buffer<uint32_t> signs_;
};

}  // namespace ratoon
