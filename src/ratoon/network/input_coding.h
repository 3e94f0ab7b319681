#pragma once

#include "ratoon/base/bytes.h"

namespace ratoon {

// How bytes become a network's inputs: (byte - zero) * scale, with a zero for each position.
struct InputCoding {
  Bytes zeros;
  float scale = 1;

  // Bytes over 255.
  static InputCoding plain(size_t width);
  // One mean and one deviation for all positions, as image libraries normalise.
  static InputCoding standard(std::span<const uint8_t* const> inputs, size_t width);
  // Each position's median is its zero. That centres dense data, and keeps a background of any
  // shade sparse. The scale gives examples one typical length whatever their width and range, so
  // the same step sizes suit all data.
  static InputCoding centred(std::span<const uint8_t* const> inputs, size_t width);

  static constexpr double kTypicalLength = 8;
};

}  // namespace ratoon
