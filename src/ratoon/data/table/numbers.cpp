#include "ratoon/data/table/numbers.h"

#include <bit>
#include <cmath>
#include <cstring>

namespace ratoon {
namespace {

// IEEE 754 binary16.
struct Half {
  uint16_t bits;

  explicit operator double() const {
    const int exponent = bits >> 10 & 31, fraction = bits & 1023;
    const double size = exponent == 31  ? (fraction == 0 ? INFINITY : NAN)
                        : exponent == 0 ? std::ldexp(fraction, -24)
                                        : std::ldexp(1024 + fraction, exponent - 25);
    return bits >> 15 != 0 ? -size : size;
  }
};

template <class T>
void convert(const uint8_t* from, ptrdiff_t stride, std::span<double> values) {
  for (ptrdiff_t i = 0; double& value : values) {
    T stored;
    std::memcpy(&stored, from + stride * i++, sizeof stored);
    value = static_cast<double>(stored);
  }
}

}  // namespace

bool Element::is_valid() const {
  return std::has_single_bit(size) && size <= 8 &&
         (kind == 'u' || kind == 'i' || (kind == 'f' && size > 1));
}

void Numbers::read(size_t from, std::span<double> values) const {
  static constexpr decltype(&convert<float>) kConverters[3][4] = {
      {convert<uint8_t>, convert<uint16_t>, convert<uint32_t>, convert<uint64_t>},
      {convert<int8_t>, convert<int16_t>, convert<int32_t>, convert<int64_t>},
      {nullptr, convert<Half>, convert<float>, convert<double>}};
  const size_t kind = element.kind == 'u' ? 0 : element.kind == 'i' ? 1 : 2;
  kConverters[kind][std::countr_zero(element.size)](first + stride * static_cast<ptrdiff_t>(from),
                                                    stride, values);
}

}  // namespace ratoon
