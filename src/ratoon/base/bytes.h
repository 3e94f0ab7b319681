#pragma once

#include <bit>
#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

namespace ratoon {

static_assert(std::endian::native == std::endian::little,
              "model files and the machine's cells are read in place as little-endian");

using Bytes = std::vector<uint8_t>;
using ByteView = std::span<const uint8_t>;

inline ByteView bytes_of(std::string_view text) {
  return {reinterpret_cast<const uint8_t*>(text.data()), text.size()};
}

inline std::string_view text_of(ByteView bytes) {
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

constexpr size_t divide_rounding_up(size_t count, size_t unit) { return (count + unit - 1) / unit; }

}  // namespace ratoon
