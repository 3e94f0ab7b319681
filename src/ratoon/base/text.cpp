#include "ratoon/base/text.h"

#include <iconv.h>
#include <utf8proc.h>

#include <algorithm>
#include <cstdlib>
#include <memory>

#include "ratoon/base/bytes.h"
#include "ratoon/base/error.h"

namespace ratoon {
namespace {

bool is_ascii(std::string_view text) {
  return std::ranges::all_of(bytes_of(text), [](uint8_t byte) { return byte < 0x80; });
}

std::string mapped(std::string_view text, int options) {
  utf8proc_uint8_t* result = nullptr;
  const auto size = utf8proc_map(bytes_of(text).data(), std::ssize(text), &result,
                                 static_cast<utf8proc_option_t>(UTF8PROC_STABLE | options));
  const std::unique_ptr<void, void (*)(void*)> owner(result, std::free);
  return std::string(size < 0 ? text : text_of({result, static_cast<size_t>(size)}));
}

}  // namespace

bool is_utf8(std::string_view text) {
  return is_ascii(text) ||
         utf8proc_decompose(bytes_of(text).data(), std::ssize(text), nullptr, 0, {}) >= 0;
}

std::string tidied(std::string_view text) {
  for (size_t before = 0; before != text.size();) {
    before = text.size();
    for (const std::string_view space : kSpaces) {
      if (text.starts_with(space)) text.remove_prefix(space.size());
      if (text.ends_with(space)) text.remove_suffix(space.size());
    }
  }
  return is_ascii(text) ? std::string(text) : mapped(text, UTF8PROC_COMPOSE);
}

std::string decomposed(std::string_view text) {
  return is_ascii(text) ? std::string(text) : mapped(text, UTF8PROC_DECOMPOSE);
}

std::string recased(std::string_view text, size_t capitals) {
  std::string result;
  for (size_t count = 0; !text.empty(); ++count) {
    utf8proc_int32_t letter = 0;
    const auto size = utf8proc_iterate(bytes_of(text).data(), std::ssize(text), &letter);
    if (size < 0) break;
    text.remove_prefix(size);
    std::array<uint8_t, 4> bytes{};
    letter = count < capitals ? utf8proc_toupper(letter) : utf8proc_tolower(letter);
    result += text_of(std::span(bytes).first(utf8proc_encode_char(letter, bytes.data())));
  }
  return result += text;
}

std::string name_key(std::string_view name) {
  std::string key =
      is_ascii(name)
          ? ascii_lower(name)
          : mapped(name, UTF8PROC_COMPOSE | UTF8PROC_COMPAT | UTF8PROC_CASEFOLD | UTF8PROC_IGNORE);
  std::erase_if(key, [](char c) { return std::string_view(" \t\r\n_-").find(c) < 6; });
  return key;
}

std::string ascii_lower(std::string_view text) {
  std::string lower(text);
  for (char& c : lower) c = c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
  return lower;
}

std::string printable(std::string_view text) {
  const ByteView bytes = bytes_of(text);
  std::string result;
  for (size_t i = 0; i < bytes.size(); ++i) {
    // The controls from U+0080 to U+009F take two bytes.
    const bool is_wide = bytes[i] == 0xC2 && i + 1 < bytes.size() && bytes[i + 1] >> 5 == 4;
    i += is_wide ? 1 : 0;
    const bool is_control = is_wide || bytes[i] < ' ' || bytes[i] == 0x7F;
    result += is_control ? fmt::format("\\x{:02x}", bytes[i]) : std::string(1, text[i]);
  }
  return result;
}

std::string shown(std::string_view text) {
  size_t end = std::min<size_t>(text.size(), 60);
  while (end > 0 && end < text.size() && (text[end] & 0xC0) == 0x80) --end;
  std::string line(text.substr(0, end));
  std::ranges::replace_if(line, [](unsigned char c) { return c < ' ' || c == 0x7F; }, ' ');
  return fmt::format("'{}{}'", printable(line), end < text.size() ? "..." : "");
}

std::string to_utf8(std::string text, const std::string& encoding) {
  iconv_t converter = iconv_open("UTF-8", encoding.c_str());
  if (reinterpret_cast<intptr_t>(converter) == -1) {
    throw InputError("there is no encoding {}; `iconv -l` lists them", shown(encoding));
  }
  const std::unique_ptr<void, int (*)(iconv_t)> owner(converter, iconv_close);
  std::string result(3 * text.size(), 0);
  char *from = text.data(), *to = result.data();
  size_t left = text.size(), room = result.size();
  if (iconv(converter, &from, &left, &to, &room) == SIZE_MAX) {
    throw InputError("it is not {} text, at byte {}", encoding, text.size() - left);
  }
  result.resize(result.size() - room);
  return result;
}

}  // namespace ratoon
