#include "ratoon/network/input_coding.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "ratoon/base/category_codes.h"

namespace ratoon {
namespace {

// Examples come in random order, so the first few stand for all.
auto sample_of(std::span<const uint8_t* const> inputs, size_t width) {
  constexpr size_t kMostExamples = 2047, kMostBytes = size_t{1} << 24;
  return inputs.first(std::min({inputs.size(), kMostExamples, 15 + kMostBytes / width}));
}

}  // namespace

const uint8_t* InputCoding::unpacked(const uint8_t* example, Bytes& room) const {
  if (category_counts.empty()) return example;
  room.resize(zeros.size());
  unpack_codes(category_counts, example, room.data());
  return room.data();
}

InputCoding InputCoding::plain(size_t width) { return {Bytes(width), 1.0F / 255}; }

InputCoding InputCoding::standard(std::span<const uint8_t* const> inputs, size_t width) {
  double count = 0, sum = 0, squares = 0;
  for (const uint8_t* input : sample_of(inputs, width)) {
    for (const double value : std::span(input, width))
      ++count, sum += value, squares += value * value;
  }
  const double mean = sum / count, variance = squares / count - mean * mean;
  return {Bytes(width, std::lround(mean)),
          static_cast<float>(variance > 0 ? 1 / std::sqrt(variance) : 1)};
}

InputCoding InputCoding::centred(std::span<const uint8_t* const> inputs, size_t width) {
  inputs = sample_of(inputs, width);
  InputCoding coding = plain(width);
  double squares = 0;
  for (size_t at = 0; at < width; ++at) {
    std::array<uint16_t, 256> counts{};
    for (const uint8_t* input : inputs) ++counts[input[at]];
    int median = 0;
    for (size_t seen = counts[0]; 2 * seen < inputs.size();) seen += counts[++median];
    coding.zeros[at] = median;
    for (const uint8_t* input : inputs) squares += (input[at] - median) * (input[at] - median);
  }
  if (squares > 0) coding.scale = kTypicalLength / std::sqrt(squares / inputs.size());
  return coding;
}

}  // namespace ratoon
