#pragma once

#include "ratoon/data/encode/encoding.h"

namespace ratoon {

// Bins of about equal counts for sorted numbers, in which each distinct number has its own if there
// are few enough. There are no cuts if all are equal.
Scale quantile_scale(std::span<const double> sorted);

// Whether a scale that was made for other numbers still tells these apart.
bool suits(const Scale& scale, std::span<const double> sorted);

}  // namespace ratoon
