#pragma once

#include "ratoon/base/bytes.h"

namespace ratoon {

// How bytes become a network's inputs: (byte - zero) * scale, with a zero for each position.
struct InputCoding {
  Bytes zeros;
  float scale = 1;
  // If set, an example's bytes are first unpacked by `unpack_codes`, and the zeros are for the
  // result.
  Bytes category_counts{};

  size_t example_bytes() const {
    return (category_counts.empty() ? zeros : category_counts).size();
  }
  // The bytes that the zeros are for, which may be put in `room`.
  const uint8_t* unpacked(const uint8_t* example, Bytes& room) const;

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
