#include "ratoon/search/sampling.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "ratoon/base/error.h"

namespace ratoon {

Box::Box(const Space& space) : space_(space) {
  for (size_t i = 0; i < space.dimensions(); ++i) {
    const double slack = space.is_integer(i) ? 0.5 : 0;  // So that the ends are as likely.
    lows_.push_back(space.lower(i) - slack);
    highs_.push_back(space.upper(i) + slack);
  }
}

Box Box::of_bounds(const Space& space) {
  Box box(space);
  for (size_t i = 0; i < space.dimensions(); ++i) {
    if (std::isfinite(box.width(i))) continue;
    throw InputError("several objectives need two finite bounds on each variable, but {} lacks one",
                     i);
  }
  return box;
}

Box Box::around(const Space& space, std::span<const double> centre, double sigma) {
  constexpr double kStepsAcross = 4;
  Box box(space);
  for (size_t i = 0; i < space.dimensions(); ++i) {
    const double width = kStepsAcross * sigma * space.step_share(i);
    if (width >= box.width(i)) continue;
    box.lows_[i] = std::max(box.lows_[i], std::min(centre[i] - width / 2, box.highs_[i] - width));
    box.highs_[i] = box.lows_[i] + width;
  }
  return box;
}

double Box::value_at(size_t variable, double share) const {
  return space_.nearest(variable, lows_[variable] + share * width(variable));
}

void Box::draw(Random& random, std::span<double> point) const {
  for (size_t i = 0; i < point.size(); ++i) point[i] = value_at(i, random.uniform());
}

std::vector<double> Box::latin_hypercube(size_t count, Random& random) const {
  const size_t size = lows_.size();
  std::vector<double> points(count * size);
  std::vector<size_t> slices(count);
  std::iota(slices.begin(), slices.end(), 0);
  for (size_t i = 0; i < size; ++i) {
    random.shuffle(slices);
    for (size_t point = 0; point < count; ++point) {
      points[point * size + i] = value_at(i, (slices[point] + random.uniform()) / count);
    }
  }
  return points;
}

double other_category(const Space& space, size_t variable, double category, Random& random) {
  const double count = space.upper(variable) + 1;
  return std::fmod(category + 1 + random.below(count - 1), count);
}

}  // namespace ratoon
