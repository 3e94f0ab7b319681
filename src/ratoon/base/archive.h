#pragma once

#include <cstring>
#include <map>
#include <string>
#include <vector>

#include "ratoon/base/bytes.h"

namespace ratoon {

// The safetensors name of an element type.
template <class T>
constexpr std::string_view kElementType;
template <>
inline constexpr std::string_view kElementType<int8_t> = "I8";
template <>
inline constexpr std::string_view kElementType<uint8_t> = "U8";
template <>
inline constexpr std::string_view kElementType<int32_t> = "I32";
template <>
inline constexpr std::string_view kElementType<uint32_t> = "U32";
template <>
inline constexpr std::string_view kElementType<float> = "F32";
template <>
inline constexpr std::string_view kElementType<double> = "F64";

// Named texts and flat arrays in the safetensors layout, with a checksum over all of it.
// Equal contents give equal bytes. Every fault throws InputError, without the file's name.
class Archive {
 public:
  // Whether the bytes start as an archive does, even if they are cut short or damaged later.
  static bool recognises(ByteView bytes);
  // The same, and whether its text "format" is this one.
  static bool has_format(ByteView opening, std::string_view format);
  static Archive parse(ByteView bytes);
  Bytes serialize() const { return serialize_before("", {}); }
  // For an array of bytes that is too large to copy: the file is the result and then `last`. Its
  // name must sort after the others'.
  Bytes serialize_before(const std::string& last_name, ByteView last) const;

  void set_text(const std::string& name, std::string text) { texts_[name] = std::move(text); }
  bool has_text(const std::string& name) const { return texts_.contains(name); }
  const std::string& text(const std::string& name) const;

  template <class T>
  void set_array(const std::string& name, std::span<const T> values) {
    const auto* first = reinterpret_cast<const uint8_t*>(values.data());
    arrays_[name] = {std::string(kElementType<T>), values.size(),
                     Bytes(first, first + values.size_bytes())};
  }

  template <class T>
  std::vector<T> array(const std::string& name) const {
    const Bytes& bytes = array_bytes(name, kElementType<T>, sizeof(T));
    std::vector<T> values(bytes.size() / sizeof(T));
    if (!values.empty()) std::memcpy(values.data(), bytes.data(), bytes.size());
    return values;
  }

 private:
  struct Array {
    std::string type;
    size_t count = 0;
    Bytes bytes;
  };

  const Bytes& array_bytes(const std::string& name, std::string_view type, size_t size) const;

  std::map<std::string, std::string> texts_;
  std::map<std::string, Array> arrays_;
};

}  // namespace ratoon
