#pragma once

// Dates and times, as days from the start of 1970.

#include <optional>

#include "ratoon/data/read/read_options.h"

namespace ratoon {

// Where POSIX puts it, as do models of format 1.
inline constexpr int kPosixLastYear = 2068;

// A date, a month, a quarter, a time of day, or a date with a time. A time zone is ignored. A year
// of two digits is the latest one up to `last_year`.
std::optional<double> parse_date(const std::string& text, DateOrder order,
                                 int last_year = kPosixLastYear);

int year_of(double days);
int present_year();

}  // namespace ratoon
