#pragma once

#include "ratoon/base/buffer.h"
#include "ratoon/base/bytes.h"

namespace ratoon {

// As losses: the mean cross-entropy, 1 minus the accuracy, and 1 minus the mean F1 of the classes
// that occur or are picked. Only F1 is not a sum over examples. For regression, half the squared
// error takes the place of the cross-entropy.
enum class Fitness { kCrossEntropy, kAccuracy, kF1 };

double mean_f1(std::span<const int32_t> picks, std::span<const int32_t> labels);

// What a network made of each example. The arrays are padded to whole blocks.
struct Verdicts {
  explicit Verdicts(size_t examples);

  size_t count;
  Buffer<float> losses;   // Cross-entropies if that is the fitness, and otherwise errors.
  Buffer<int32_t> picks;  // Classes.

  // NaN if any example's loss is.
  double loss(Fitness fitness, std::span<const int32_t> labels) const;
  double accuracy(std::span<const int32_t> labels) const;
};

// Labels as kernels take them, padded to whole blocks.
Buffer<int32_t> padded_labels(ByteView labels);
// For regression, a label is the bits of a float.
Buffer<int32_t> padded_labels(std::span<const float> targets);

}  // namespace ratoon
