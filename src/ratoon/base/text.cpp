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
  const auto size =
      utf8proc_map(bytes_of(text).data(), std::ssize(text), &result,
                   static_cast<utf8proc_option_t>(UTF8PROC_STABLE | UTF8PROC_COMPOSE | options));
  const std::unique_ptr<void, void (*)(void*)> owner(result, std::free);
  return std::string(size < 0 ? text : text_of({result, static_cast<size_t>(size)}));
}

}  // namespace

bool is_utf8(std::string_view text) {
  return is_ascii(text) ||
         utf8proc_decompose(bytes_of(text).data(), std::ssize(text), nullptr, 0, {}) >= 0;
}

std::string tidied(std::string_view text) {
  constexpr std::string_view kSpaces[] = {" ",      "\t",     "\r",     "\n",    "\u00A0",
                                          "\u200B", "\u202F", "\u3000", "\uFEFF"};
  for (size_t before = 0; before != text.size();) {
    before = text.size();
    for (const std::string_view space : kSpaces) {
      if (text.starts_with(space)) text.remove_prefix(space.size());
      if (text.ends_with(space)) text.remove_suffix(space.size());
    }
  }
  return is_ascii(text) ? std::string(text) : mapped(text, 0);
}

std::string name_key(std::string_view name) {
  std::string key = is_ascii(name)
                        ? ascii_lower(name)
                        : mapped(name, UTF8PROC_COMPAT | UTF8PROC_CASEFOLD | UTF8PROC_IGNORE);
  std::erase_if(key, [](char c) { return std::string_view(" \t\r\n_-").find(c) < 6; });
  return key;
}

std::string ascii_lower(std::string_view text) {
  std::string lower(text);
  for (char& c : lower) c = c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
  return lower;
}

std::string shown(std::string_view text) {
  size_t end = std::min<size_t>(text.size(), 60);
  while (end > 0 && end < text.size() && (text[end] & 0xC0) == 0x80) --end;
  std::string line(text.substr(0, end));
  std::ranges::replace_if(line, [](unsigned char c) { return c < ' ' || c == 0x7F; }, ' ');
  return fmt::format("'{}{}'", line, end < text.size() ? "..." : "");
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
