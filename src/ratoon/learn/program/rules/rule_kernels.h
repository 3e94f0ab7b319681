#pragma once

// The inner loops of the search for scorecards. Arrays are aligned, and padded to kRulePadding.

#include "ratoon/base/bytes.h"

namespace ratoon {

inline constexpr size_t kRulePadding = 64;

// A test of one byte in each row.
struct ByteTest {
  const uint8_t* column;
  uint8_t lowest, highest;
};

struct Cover {
  int32_t sum;
  size_t rows;
};

// Over the rows that pass all tests. There are at most 65,535 values.
Cover sum_where(std::span<const ByteTest> tests, std::span<const int16_t> values);
// Writes 1 for each row that passes, and otherwise 0.
void mark_where(std::span<const ByteTest> tests, std::span<uint8_t> marks);

// The loss of a group of rows with equal scores is weight * partition(scores) - sums . scores. The
// partition is the logarithm of the summed exponentials for classes, which makes that the
// cross-entropy, and half the square for regression, which makes it half the squared error.

// `scores` has a row as long as `partitions` for each output.
void find_partitions(std::span<const float> scores, std::span<float> partitions);

// A change of one output's score: by `everywhere`, and by `inside` more where `mask` is 1.
struct ScoreStep {
  const float *weights, *sums, *scores, *partitions, *mask;
  float everywhere, inside;
  bool is_regression;
};
// Returns the change of the loss, and writes the new partitions.
double loss_change(const ScoreStep& step, std::span<float> partitions);

}  // namespace ratoon
