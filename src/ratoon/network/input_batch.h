#pragma once

#include <algorithm>

#include "ratoon/base/buffer.h"
#include "ratoon/network/input_coding.h"
#include "ratoon/network/multiply.h"
#include "ratoon/network/network.h"

namespace ratoon {

// Examples as a sparse matrix of floats, with a last input of 1 for the biases. It is filled block
// by block, and threads may fill different blocks at once.
class InputBatch {
 public:
  // The coding must outlive it.
  InputBatch(const InputCoding& coding, size_t examples);

  size_t size() const { return size_; }
  size_t block_count() const { return divide_rounding_up(size_, kBlockExamples); }
  size_t examples_in(size_t block) const {
    return std::min(kBlockExamples, size_ - block * kBlockExamples);
  }

  // `inputs` are those of the whole batch. Neighbours that look alike make the matrix sparser.
  void load(size_t block, std::span<const uint8_t* const> inputs);

  // A row for each example of one block.
  LeftMatrix by_example(size_t block) const;
  // A row for each of `count` inputs, across the whole batch. `first` is a multiple of kTileRows.
  // The result points into `lists`.
  LeftMatrix by_input(size_t first, size_t count, Buffer<uint32_t>& lists) const;

  static double memory(size_t width, size_t examples) { return 5.25 * (width + 48) * examples; }

 private:
  const InputCoding& coding_;
  size_t size_, stride_;
  Buffer<float> values_;
  Buffer<uint32_t> lists_;
  // For every 32 examples and each tile of inputs, a bit for each example that uses the tile.
  Buffer<uint32_t> uses_;
};

}  // namespace ratoon
