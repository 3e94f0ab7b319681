#pragma once

// One byte can stand for one of several categories, in place of a one-hot byte for each.

#include <algorithm>

#include "ratoon/base/bytes.h"

namespace ratoon {

inline constexpr size_t kCategoriesPerByte = 255;

// Codes are spread over the byte's range, and 0 is none of the categories. A lone one has 255.
constexpr uint8_t category_code(size_t index, size_t count) { return (index + 1) * (255 / count); }

// Writes each byte of `packed` as so many one-hot bytes as `counts` says, or as it is for a count
// of 1.
inline void unpack_codes(ByteView counts, const uint8_t* packed, uint8_t* out) {
  for (const size_t count : counts) {
    const uint8_t byte = *packed++;
    if (count == 1) {
      *out++ = byte;
      continue;
    }
    std::fill_n(out, count, 0);
    const size_t index = byte / category_code(0, count);
    if (index >= 1 && index <= count) out[index - 1] = 255;
    out += count;
  }
}

}  // namespace ratoon
