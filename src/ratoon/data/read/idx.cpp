#include "ratoon/data/read/idx.h"

#include "ratoon/base/error.h"

namespace ratoon {
namespace {

Element element_of(uint8_t code) {
  switch (code) {
    case 0x08: return kByte;
    case 0x09: return {'i', 1};
    case 0x0B: return {'i', 2};
    case 0x0C: return {'i', 4};
    case 0x0D: return {'f', 4};
    case 0x0E: return {'f', 8};
    default: return {0, 0};
  }
}

}  // namespace

bool is_idx(std::string_view opening) {
  return opening.size() >= 4 && opening[0] == 0 && opening[1] == 0 &&
         element_of(opening[2]).is_valid();
}

Array read_idx(const Reader& read) {
  const auto read_word = [&] {
    std::array<uint8_t, 4> word{};
    if (read(word) < word.size()) throw InputError("truncated inside its header");
    return size_t{word[0]} << 24 | word[1] << 16 | word[2] << 8 | word[3];
  };
  const size_t opening = read_word();
  const Element element = element_of(opening >> 8);
  Array array{Shape(opening & 0xFF)};
  for (size_t& extent : array.extents) extent = read_word();
  array.numbers = numbers_from(read_array_body(read, array.extents, element.size, element.size));
  array.numbers.element = element;
  array.numbers.stride = static_cast<ptrdiff_t>(element.size);
  return array;
}

}  // namespace ratoon
