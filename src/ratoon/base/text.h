#pragma once

#include <array>
#include <string>
#include <string_view>

namespace ratoon {

inline constexpr std::array<std::string_view, 9> kSpaces = {
    " ", "\t", "\r", "\n", "\u00A0", "\u200B", "\u202F", "\u3000", "\uFEFF"};

bool is_utf8(std::string_view text);

// These four take UTF-8.

// In composed form, without white space of any kind at its ends.
std::string tidied(std::string_view text);
// With accents apart from their letters, as macOS writes them.
std::string decomposed(std::string_view text);
// With so many letters in upper case, and the rest in lower.
std::string recased(std::string_view text, size_t capitals);
// Equal for names that differ only in letter case, spaces, underscores and hyphens.
std::string name_key(std::string_view name);

std::string ascii_lower(std::string_view text);

// With control characters written out, as in \x1b, so that a terminal obeys none.
std::string printable(std::string_view text);
// A user's text for a message: in quotes, on one line, and cut short if it is long.
std::string shown(std::string_view text);

// Throws InputError if iconv does not know the encoding, or the text is not in it.
std::string to_utf8(std::string text, const std::string& encoding);

}  // namespace ratoon
