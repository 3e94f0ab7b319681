#pragma once

#include "ratoon/base/state.h"
#include "ratoon/network/pass.h"

namespace ratoon {

// A few rows of one layer's weights: a share of work that stays in the cache.
struct WeightRows {
  size_t layer, first_row, rows;
  size_t offset, size;  // In the flat vector.
};
std::vector<WeightRows> split_weights(const Network& network);

// Turns the slopes at the units, however a Pass found them, into the slopes of the batch's summed
// loss by the weights. A weight's slope is its input times the slope of the unit that it feeds.
class Gradient {
 public:
  // Both must outlive it.
  Gradient(const Network& network, const InputBatch& batch);

  // Threads may record different blocks at once.
  void record(size_t block, const Pass& pass);
  // What was recorded of one block.
  void transfer(size_t block, State& state);

  struct Scratch {
    Buffer<float> slopes;
    Buffer<uint32_t> lists;
  };
  // After every block is recorded. The result lies in `scratch`.
  std::span<const float> of(const WeightRows& part, Scratch& scratch) const;

  static double memory(const Network& network, size_t examples) {
    return 2.0 * sizeof(float) * network.unit_count() * examples;
  }

 private:
  const std::vector<Layer>& layers_;
  const InputBatch& batch_;
  // For each layer, a row for each example.
  std::vector<Buffer<float>> inputs_, slopes_;
};

}  // namespace ratoon
