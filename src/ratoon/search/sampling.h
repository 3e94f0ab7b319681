#pragma once

#include "ratoon/base/random.h"
#include "ratoon/search/space.h"

namespace ratoon {

// A finite part of a space, from which points are drawn evenly.
class Box {
 public:
  // The whole space. Throws InputError if a variable lacks a bound.
  static Box of_bounds(const Space& space);
  // Two steps to each side of `centre`, moved inside the bounds. `sigma` is the widest step.
  static Box around(const Space& space, std::span<const double> centre, double sigma);

  double width(size_t variable) const { return highs_[variable] - lows_[variable]; }
  void draw(Random& random, std::span<double> point) const;
  // Points that between them cover each variable's range in equal slices.
  std::vector<double> latin_hypercube(size_t count, Random& random) const;

 private:
  explicit Box(const Space& space);
  double value_at(size_t variable, double share) const;

  const Space& space_;
  std::vector<double> lows_, highs_;
};

// Any value of a choice but this one, if it has another.
double other_category(const Space& space, size_t variable, double category, Random& random);

}  // namespace ratoon
