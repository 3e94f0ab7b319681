#pragma once

#include "ratoon/network/network.h"

namespace ratoon {

// A rounded layer's weights are whole multiples of one step: up to 127 of them, or just -1, 0 or 1.
// Biases are never rounded.
enum class WeightType { kFloat, kInt8, kTernary };
inline constexpr std::array<std::string_view, 3> kWeightTypeNames = {"float", "int8", "ternary"};

constexpr int largest_multiple(WeightType type) { return type == WeightType::kInt8 ? 127 : 1; }

// For int8 the largest weight sets the step. For ternary, weights below 0.7 of the mean size become
// 0, and the step is the mean size of the rest. A step has so few digits that its multiples are
// exact. `rounded` may be `weights`.
void round_weights(const Network& network, WeightType type, std::span<const float> weights,
                   std::span<float> rounded);

}  // namespace ratoon
