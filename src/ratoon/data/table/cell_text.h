#pragma once

// What the text of one cell can mean.

#include <array>
#include <optional>

#include "ratoon/data/read/read_options.h"

namespace ratoon {

// In any letter case, and in any column.
inline constexpr std::array<std::string_view, 7> kMissingWords = {"",     "?",   "na",  "n/a",
                                                                  "null", "nan", "#n/a"};

bool means_missing(std::string_view text, const std::vector<std::string>& further_words);
// A few more words mean that among numbers and dates, though they may name a category.
bool means_missing_number(std::string_view text, const std::vector<std::string>& further_words);

// Takes a sign, an exponent, marks between thousands, a currency sign, a percent sign, and
// brackets for a negative amount.
std::optional<double> parse_number(std::string_view text, Decimal mark);

// A date, a time of day or both, as days from the start of 1970. A time zone is ignored.
std::optional<double> parse_date(const std::string& text, DateOrder order);

}  // namespace ratoon
