#pragma once

// A log's time: which columns tell it, in what unit, and where it has gaps.

#include "ratoon/data/table/table.h"

namespace ratoon {

struct LogClock {
  std::vector<size_t> columns;  // All that tell the time or count the rows. None is an input.
  // These are of the finest column that tells the time, and empty if there is none.
  std::vector<double> seconds;  // For each row. NaN is missing.
  std::string name;
  std::string guessed_unit;  // Set if only the size of its steps suggests one.
  bool runs_backwards = false;
};

LogClock find_clock(const Table& table);

struct Pace {
  double step = 0;         // Between samples, where none is lost. 0 if the time never rises.
  double longest = 0;      // A longer step is a gap.
  bool is_coarse = false;  // Whether rows share stamps, which then give only the mean rate.

  bool is_gap(double from, double to) const { return to < from || to - from > longest; }
};

// `times` has no NaN.
Pace find_pace(std::span<const double> times);

}  // namespace ratoon
