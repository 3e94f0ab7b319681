#pragma once

#include <cmath>

#include "ratoon/data/encode/encoding.h"

namespace ratoon {

// Bins of about equal counts for sorted numbers, in which each distinct number has its own if there
// are few enough. There are no cuts if all are equal.
Scale quantile_scale(std::span<const double> sorted, size_t bins = 256);

// Bins of equal counts put rare extremes together with the highest or lowest ordinary numbers. This
// finds cuts that part them. Beyond the bulk of the numbers it counts steps that double in length,
// and cuts between the steps that hold any.
class Tails {
 public:
  explicit Tails(std::span<const double> sorted);

  bool is_extreme(double number) const { return number > high_ + span_ || number < low_ - span_; }
  void add(double number);
  // Rising, for the side 1 or -1. There are none if no extreme was added on that side.
  std::vector<double> cuts(int side, bool needs_doubles) const;

 private:
  double low_ = 0, high_ = 0, span_ = INFINITY;
  std::array<uint64_t, 2> steps_{};  // A bit for each that holds a number, below and above.
};

// A quantile scale with the cuts of its tails, where those cannot have a byte of their own.
Scale scale_with_tails(std::span<const double> sorted);

// `has_low_tail` says that rare numbers far below the others are to be expected.
NumberRange range_of(std::span<const double> sorted, bool has_low_tail);

// Whether a scale that was made for other numbers still tells these apart.
bool suits(const Scale& scale, std::span<const double> sorted);

// Even cuts over a scale's `range`, and well past it on both sides. It keeps the distances that
// ranks lose. It has no cuts if the numbers are too large for that.
Scale linear_scale(const Scale& ranks);

}  // namespace ratoon
