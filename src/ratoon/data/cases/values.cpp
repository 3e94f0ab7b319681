#include "ratoon/data/cases/values.h"

#include <algorithm>
#include <cstring>
#include <nlohmann/json.hpp>
#include <utility>

#include "ratoon/base/error.h"

namespace ratoon {
namespace {

using Json = nlohmann::json;

constexpr size_t kMaxListDepth = 8;
constexpr std::string_view kListOf = "list of ";
constexpr std::string_view kBaseNames[] = {"anything", "string", "integer", "boolean"};

ValueType::Base base_of(const Json& value) {
  if (value.is_string()) return ValueType::kString;
  if (value.is_boolean()) return ValueType::kBoolean;
  if (value.is_number_integer() &&
      !(value.is_number_unsigned() && value.get<uint64_t>() > INT64_MAX)) {
    return ValueType::kInteger;
  }
  throw InputError("{} is not a string, a 64-bit integer, a boolean or a list",
                   value.is_object() ? "an object" : value.dump());
}

void encode(const Json& value, size_t depth, ValueType& type, Bytes& out) {
  const ValueType seen = value.is_array() ? ValueType{ValueType::kUnknown, depth + 1}
                                          : ValueType{base_of(value), depth};
  const auto covers = [](ValueType vague, ValueType exact) {
    return vague == exact || (vague.base == ValueType::kUnknown && vague.depth <= exact.depth);
  };
  if (seen.depth > kMaxListDepth) throw InputError("lists are nested over {} deep", kMaxListDepth);
  if (covers(type, seen)) type = seen;
  if (!covers(seen, type))
    throw InputError("its type is {}, where {} is expected", describe(seen), describe(type));

  if (value.is_array()) {
    if (depth > 0) append_integer(static_cast<int64_t>(value.size()), out);
    for (const Json& item : value) encode(item, depth + 1, type, out);
  } else if (value.is_string()) {
    std::ranges::copy(value.get_ref<const std::string&>(), std::back_inserter(out));
    if (depth > 0) out.push_back(kStringEnd);
  } else {
    append_integer(value.is_boolean() ? value.get<bool>() : value.get<int64_t>(), out);
  }
}

ByteView take(ByteView& bytes, size_t count) {
  const ByteView taken = bytes.first(std::min(count, bytes.size()));
  bytes = bytes.subspan(taken.size());
  return taken;
}

Json decode(ByteView& bytes, ValueType type, bool in_list) {
  if (type.depth > 0) {
    const int64_t length = in_list ? integer_at(take(bytes, kIntegerBytes)) : INT64_MAX;
    Json list = Json::array();
    while (!bytes.empty() && std::cmp_less(list.size(), length)) {
      list.push_back(decode(bytes, {type.base, type.depth - 1}, true));
    }
    return list;
  }
  if (type.base == ValueType::kString) {
    const ByteView text =
        take(bytes, in_list ? std::ranges::find(bytes, kStringEnd) - bytes.begin() : bytes.size());
    take(bytes, 1);
    return std::string(text_of(text));
  }
  const int64_t integer = integer_at(take(bytes, kIntegerBytes));
  return type.base == ValueType::kBoolean ? Json(integer != 0) : Json(integer);
}

}  // namespace

std::string describe(ValueType type) {
  std::string text;
  for (size_t i = 0; i < type.depth; ++i) text += kListOf;
  return text += kBaseNames[type.base];
}

ValueType parse_type(std::string_view text) {
  size_t depth = 0;
  for (; text.starts_with(kListOf) && depth < kMaxListDepth; ++depth)
    text.remove_prefix(kListOf.size());
  const auto* name = std::ranges::find(kBaseNames, text);
  if (name == std::end(kBaseNames)) throw InputError("there is no type '{}'", text);
  return {static_cast<ValueType::Base>(name - std::begin(kBaseNames)), depth};
}

void encode_value(const Json& value, ValueType& type, Bytes& out) { encode(value, 0, type, out); }

Json decode_value(ByteView bytes, ValueType type) { return decode(bytes, type, false); }

void append_integer(int64_t value, Bytes& out) {
  for (size_t i = 0; i < kIntegerBytes; ++i) out.push_back(static_cast<uint8_t>(value >> (8 * i)));
}

int64_t integer_at(ByteView bytes) {
  int64_t value = 0;
  if (!bytes.empty()) std::memcpy(&value, bytes.data(), std::min(bytes.size(), kIntegerBytes));
  return value;
}

}  // namespace ratoon
