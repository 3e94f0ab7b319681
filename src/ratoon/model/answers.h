#pragma once

#include <cstdint>
#include <optional>
#include <vector>

namespace ratoon {

// A class index for each example. Only a program can fail to give one.
using Predictions = std::vector<std::optional<uint8_t>>;

enum class Scores { kOmit, kInclude };

struct Answers {
  Predictions picks;
  // If asked for, a row for each example: a score for each class, or one for regression.
  std::vector<float> scores;
  // If a detector was asked. An example that it rejects has no pick.
  std::vector<int32_t> novelty{};
};

}  // namespace ratoon
