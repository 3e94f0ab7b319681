#pragma once

// From a table's bins back to its own units, in Python and in words.

#include "ratoon/data/schema.h"

namespace ratoon::explain {

// A number that is in the bin, with as few digits as may be.
double value_in_bin(const Encoding& encoding, const Input& input, size_t bin);
size_t bin_of_level(const Scale& scale, uint8_t level);

// Such as "age" or "born, day of week": the number that a level input is made from.
std::string quantity_name(const Encoding& encoding, const Input& input);
// The same in `x`. An input on a linear scale has its own, since it has its own median.
inline std::string quantity_key(const Encoding& encoding, const Input& input) {
  return input.is_linear ? encoding.name(input) : quantity_name(encoding, input);
}
// How many of a cycle's own units it has: hours for a day, and otherwise days.
double cycle_units(const Input& input);

std::string date_in_words(double days);
// A value of that quantity, or for a cycle its phase.
std::string value_in_words(const Encoding& encoding, const Input& input, double value);
std::string value_in_python(const Encoding& encoding, const Input& input, double value);
// The value past which the bin after a cut begins.
double threshold_of(const Encoding& encoding, const Input& input, size_t cut);

inline bool is_date(const Encoding& encoding, const Input& input) {
  return encoding.kinds[input.column] == ColumnKind::kDate;
}

}  // namespace ratoon::explain
