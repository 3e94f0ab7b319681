#pragma once

// What happens at the units of a layer, for one block of examples. Each array has a row of
// kBlockExamples values for each unit, and is aligned. Examples lie side by side in SIMD lanes.

#include <cstdint>

#include "ratoon/base/bytes.h"
#include "ratoon/network/network.h"

namespace ratoon {

// Moves each unit's sum, on each example, up or down by `size`.
struct Nudge {
  static constexpr size_t kUnitsPerWord = 32;

  const uint32_t* signs = nullptr;  // A row for every 32 units. The top bit is the first unit's.
  float size = 0;
};

constexpr size_t sign_words(const Layer& layer) {
  return divide_rounding_up(layer.outputs, Nudge::kUnitsPerWord) * kBlockExamples;
}

// `nudge` may have no signs. `outputs` may be `sums`.
void activate(const Layer& layer, const float* sums, Nudge nudge, float* outputs);
// Adds each example's gain, times the nudge that it got, to each unit's slope.
void credit_nudge(const Layer& layer, const float* gains, Nudge nudge, float* slopes);
// Multiplies the slopes by the derivative of the activation that gave `outputs`.
void apply_derivative(const Layer& layer, const float* outputs, float* slopes);

// The class with the highest score, or the first of several.
void pick_classes(const Layer& last, const float* scores, int32_t* picks);
// Each example's loss, which is NaN if a score is not finite. `slopes` may be null, or takes the
// derivative of the loss by each score.
void cross_entropy(const Layer& last, const float* scores, const int32_t* labels, float* losses,
                   float* slopes);
// 0 where the pick is right and 1 where it is wrong, or NaN as above.
void count_errors(const Layer& last, const float* scores, const int32_t* labels,
                  const int32_t* picks, float* losses);

}  // namespace ratoon
