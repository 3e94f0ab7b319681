#pragma once

// What a point adds to a front. Its lead over another is how far it is ahead in the objectives in
// which it is ahead at all: the shifted distance of Li, Yang and Liu (2014). If it is ahead in
// none, the lead is negative: what it would have to gain to draw level in one. A point's least lead
// over the others is thus small where it is crowded or lags, and stands in for its hypervolume.

#include <span>
#include <vector>

#include "ratoon/search/selection.h"

namespace ratoon {

struct Lead {
  float size;     // If it is positive, its square.
  size_t behind;  // How many others are at least as good in every objective.
};

// Points in objective space, on scales that are alike.
class Rivals {
 public:
  Rivals(size_t count, size_t objectives);

  float& at(size_t point, size_t objective) { return columns_[objective * stride_ + point]; }
  // Sets one objective of all the points, on the scale that the first `typical` values show.
  void place(size_t objective, std::span<const double> values, size_t typical);
  // The least lead of an outside point.
  Lead least_lead(std::span<const float> values) const;
  // That of one of them over the rest, less one for each that beats it. By their leads alone,
  // beaten points would gather at one end of the front.
  float worth(size_t point);
  // Takes out the point with the least worth until `count` are left, and returns those. The best in
  // each objective stay.
  Indices thin_out(size_t count);

 private:
  size_t count_, objectives_, stride_;
  std::vector<float> columns_, own_;
};

}  // namespace ratoon
