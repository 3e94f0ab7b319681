#include "ratoon/data/read/npy.h"

#include <minizip/unzip.h>

#include <algorithm>

#include "ratoon/base/options.h"
#include "ratoon/base/text.h"

namespace ratoon {
namespace {

constexpr size_t kMaxHeaderBytes = size_t{1} << 16;
constexpr size_t kMaxTextCharacters = size_t{1} << 16;

std::string read_header(const Reader& read) {
  const auto take = [&](size_t size) {
    Bytes bytes(size);
    if (read(bytes) < size) throw InputError("truncated inside its header");
    return bytes;
  };
  const Bytes opening = take(8);
  if (!is_npy(text_of(opening))) throw InputError("not an NPY file");
  size_t size = 0;
  for (int shift = 0; const size_t byte : take(opening[6] == 1 ? 2 : 4))
    size |= byte << 8 * shift++;
  if (size > kMaxHeaderBytes)
    throw InputError("its header is over {} bytes, the limit", kMaxHeaderBytes);
  std::string header(text_of(take(size)));
  std::erase(header, ' ');
  return header;
}

// The header is a Python dictionary. This gives what stands between two marks in it.
std::string_view between(std::string_view header, std::string_view before, char after) {
  const size_t found = header.find(before), start = found + before.size();
  const size_t end = found < header.size() ? header.find(after, start) : found;
  if (end > header.size()) throw InputError("its header is damaged, or its array has named fields");
  return header.substr(start, end - start);
}

Buffer<uint8_t> to_row_major(const Buffer<uint8_t>& body, const Shape& extents, size_t size) {
  Buffer<uint8_t> result(body.size());
  Shape index(extents.size());
  for (size_t to = 0; to < result.size(); to += size) {
    size_t from = 0;
    for (size_t axis = extents.size(); axis-- > 0;) from = from * extents[axis] + index[axis];
    std::copy_n(&body[from * size], size, &result[to]);
    for (size_t axis = extents.size(); axis-- > 0; index[axis] = 0) {
      if (++index[axis] < extents[axis]) break;
    }
  }
  return result;
}

std::vector<std::string> split_texts(ByteView body, size_t size, bool is_wide) {
  std::vector<std::string> texts;
  for (size_t at = 0; at < body.size(); at += size) {
    std::string text(text_of(body.subspan(at, size)));
    if (is_wide) text = to_utf8(std::move(text), "UTF-32LE");
    if (!is_utf8(text)) throw InputError("its text is not UTF-8");
    texts.push_back(tidied(text.c_str()));
  }
  return texts;
}

}  // namespace

Array read_npy(const Reader& read) {
  const std::string header = read_header(read);
  const std::string_view type = between(header, "'descr':'", '\'');
  std::string_view shape = between(header, "'shape':(", ')');
  if (shape.ends_with(',')) shape.remove_suffix(1);
  Array array;
  if (!shape.empty() && !parse_value(shape, array.extents))
    throw InputError("its shape is damaged");

  Element element{type.size() > 2 && type[1] != 'b' ? type[1] : 'u', 0};
  const bool is_text = element.kind == 'U' || element.kind == 'S';
  if (type.size() < 3 || !parse_value(type.substr(2), element.size) ||
      !(is_text ? element.size - 1 < kMaxTextCharacters : element.is_valid())) {
    throw InputError("its type is {}; save numbers or text, as with astype(float) or astype(str)",
                     shown(type));
  }
  const size_t unit = element.kind == 'U' ? 4 : is_text ? 1 : element.size;
  const size_t size = is_text ? unit * element.size : unit;
  Buffer<uint8_t> body = read_array_body(read, array.extents, size, type[0] == '>' ? unit : 1);
  if (header.find("'fortran_order':True") < header.size())
    body = to_row_major(body, array.extents, size);
  if (is_text) {
    array.texts = split_texts(body, size, element.kind == 'U');
    return array;
  }
  array.numbers = numbers_from(std::move(body));
  // Truth values are signed here so that they count as numbers, not as very dark pixels.
  array.numbers.element = type[1] == 'b' ? Element{'i', 1} : element;
  array.numbers.stride = static_cast<ptrdiff_t>(size);
  return array;
}

NpzFile::NpzFile(const Path& path) : zip_(unzOpen64(path.c_str()), unzClose) {
  if (!zip_) throw InputError("the zip archive is truncated or damaged");
  for (int status = unzGoToFirstFile(zip_.get()); status == UNZ_OK;
       status = unzGoToNextFile(zip_.get())) {
    std::array<char, 256> entry{};
    unzGetCurrentFileInfo64(zip_.get(), nullptr, entry.data(), entry.size() - 1, nullptr, 0,
                            nullptr, 0);
    const std::string_view name = entry.data();
    if (name.ends_with(".npy")) names_.emplace_back(name.substr(0, name.size() - 4));
  }
  if (names_.empty()) {
    throw InputError(
        "it is a zip archive without NumPy arrays; unpack it, or save a workbook as CSV");
  }
}

Array NpzFile::read(const std::string& name) try {
  const auto require = [](bool holds) {
    if (!holds) throw InputError("its data is damaged");
  };
  require(unzLocateFile(zip_.get(), (name + ".npy").c_str(), 1) == UNZ_OK &&
          unzOpenCurrentFile(zip_.get()) == UNZ_OK);
  Array array = read_npy([&](std::span<uint8_t> into) {
    size_t total = 0;
    for (int got = 1; got > 0 && total < into.size(); total += got) {
      got = unzReadCurrentFile(zip_.get(), &into[total],
                               std::min<size_t>(into.size() - total, 1 << 30));
      require(got >= 0);
    }
    return total;
  });
  require(unzCloseCurrentFile(zip_.get()) == UNZ_OK);  // It checks the CRC.
  return array;
} catch (const InputError& error) {
  throw InputError("the array {}: {}", shown(name), error.what());
}

}  // namespace ratoon
