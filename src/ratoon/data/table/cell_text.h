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

// A number and the word after it, as in "70.5 kg". The unit is empty if the text is not like that.
struct Quantity {
  std::string_view number, unit;
};
Quantity split_unit(std::string_view text);
// But for a plural.
bool is_same_unit(std::string_view a, std::string_view b);
// A number, which may have the notation's unit.
std::optional<double> parse_quantity(std::string_view text, const Notation& notation);

// False and true in turn, in any letter case.
inline constexpr std::array<std::string_view, 10> kTruthWords = {"false", "true", "no", "yes", "f",
                                                                 "t",     "n",    "y",  "0",   "1"};
std::optional<bool> parse_truth(std::string_view text);

inline bool is_digit(char c) { return c >= '0' && c <= '9'; }
inline bool is_letter(char c) { return (c | 32) >= 'a' && (c | 32) <= 'z'; }
// These take something off the text, if it is there.
bool take_front(std::string_view& text, std::initializer_list<std::string_view> choices);
std::string_view take_digits(std::string_view& text);

}  // namespace ratoon
