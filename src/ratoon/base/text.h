#pragma once

#include <string>
#include <string_view>

namespace ratoon {

bool is_utf8(std::string_view text);

// These two take UTF-8.

// In composed form, without white space of any kind at its ends.
std::string tidied(std::string_view text);
// Equal for names that differ only in letter case, spaces, underscores and hyphens.
std::string name_key(std::string_view name);

std::string ascii_lower(std::string_view text);

// A user's text for a message: in quotes, on one line, and cut short if it is long.
std::string shown(std::string_view text);

// Throws InputError if iconv does not know the encoding, or the text is not in it.
std::string to_utf8(std::string text, const std::string& encoding);

}  // namespace ratoon
