#pragma once

#include <cstdint>
#include <memory>
#include <span>

namespace ratoon {

// How one number is stored. The kind is 'u', 'i' or 'f', as NumPy names them.
struct Element {
  char kind = 'f';
  size_t size = 8;

  bool is_valid() const;
  bool operator==(const Element&) const = default;
};
inline constexpr Element kByte{'u', 1};

// A row or column of numbers in memory that others may share.
struct Numbers {
  std::shared_ptr<const void> owner;
  const uint8_t* first = nullptr;
  ptrdiff_t stride = 0;
  Element element;

  void read(size_t from, std::span<double> values) const;
  double operator[](size_t index) const {
    double value = 0;
    read(index, {&value, 1});
    return value;
  }
};

// Takes over a vector.
template <class Vector>
Numbers numbers_from(Vector values) {
  using T = Vector::value_type;
  const auto owner = std::make_shared<Vector>(std::move(values));
  const char kind = std::is_floating_point_v<T> ? 'f' : std::is_signed_v<T> ? 'i' : 'u';
  return {owner, reinterpret_cast<const uint8_t*>(owner->data()), sizeof(T), {kind, sizeof(T)}};
}

}  // namespace ratoon
