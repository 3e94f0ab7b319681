#pragma once

// The values of synthesis cases, and the one rule by which they become bytes:
//
// - An integer is 8 bytes, signed and little-endian. A boolean is the integer 0 or 1.
// - A string is its UTF-8.
// - A list is its items in a row. Inside a list, a string is followed by the byte 0xFF, which UTF-8
//   never uses, and a list comes after its length.

#include <nlohmann/json_fwd.hpp>
#include <string>

#include "ratoon/base/bytes.h"

namespace ratoon {

inline constexpr size_t kIntegerBytes = 8;
inline constexpr uint8_t kStringEnd = 0xFF;

struct ValueType {
  // kUnknown is for the items of lists that have all been empty.
  enum Base { kUnknown, kString, kInteger, kBoolean };

  Base base = kUnknown;
  size_t depth = 0;  // How many lists are around it.

  bool is_scalar() const { return depth == 0 && base != kString; }
  // The size of the cells in which it is best read.
  size_t cell_size() const { return base == kString ? 1 : kIntegerBytes; }
  bool operator==(const ValueType&) const = default;
};

// Such as "list of integer". parse_type throws InputError for anything that describe cannot give.
std::string describe(ValueType type);
ValueType parse_type(std::string_view text);

// Appends a value's bytes, and narrows `type` by what it shows. Throws InputError if the value is
// of another type, or of none.
void encode_value(const nlohmann::json& value, ValueType& type, Bytes& out);

// Any bytes decode: missing ones count as zeros, and any integer but 0 is true.
nlohmann::json decode_value(ByteView bytes, ValueType type);

void append_integer(int64_t value, Bytes& out);
// The first integer in the bytes, by that rule.
int64_t integer_at(ByteView bytes);

}  // namespace ratoon
