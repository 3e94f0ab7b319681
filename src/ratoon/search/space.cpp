#include "ratoon/search/space.h"

#include <algorithm>
#include <cmath>

#include "ratoon/base/error.h"

namespace ratoon {
namespace {

constexpr size_t kMaxDimensions = size_t{1} << 31;

void complete(std::vector<double>& bounds, size_t dimensions, double missing, const char* side) {
  if (bounds.empty()) bounds.assign(dimensions, missing);
  if (bounds.size() != dimensions) {
    throw InputError("there are {} {} bounds for {} variables", bounds.size(), side, dimensions);
  }
}

// The range that fold() maps onto, and how far its parabolas reach to each side of a bound.
struct Folding {
  Folding(const Space& space, size_t variable) {
    // The values at the ends get as wide a basin as those between them.
    const double slack = space.is_integer(variable) ? 0.5 : 0;
    low = space.lower(variable) - slack;
    high = space.upper(variable) + slack;
    low_bend = std::isfinite(low) ? std::min(1 + std::abs(low), high - low) / 20 : 0;
    high_bend = std::isfinite(high) ? std::min(1 + std::abs(high), high - low) / 20 : 0;
  }

  double low, high, low_bend, high_bend;
};

}  // namespace

Space::Space(size_t dimensions, std::vector<double> lower, std::vector<double> upper,
             std::span<const size_t> integers)
    : dimensions_(dimensions), lower_(std::move(lower)), upper_(std::move(upper)) {
  if (dimensions == 0 || dimensions > kMaxDimensions) {
    throw InputError("there are {} variables; a search needs from 1 to {}", dimensions,
                     kMaxDimensions);
  }
  if (lower_.empty() && upper_.empty() && integers.empty()) return;
  complete(lower_, dimensions, -kInfinity, "lower");
  complete(upper_, dimensions, kInfinity, "upper");
  if (!integers.empty()) is_integer_.resize(dimensions);
  for (const size_t variable : integers) {
    if (variable >= dimensions) {
      throw InputError("variable {} cannot be an integer: the last is {}", variable,
                       dimensions - 1);
    }
    is_integer_[variable] = 1;
  }
  for (size_t i = 0; i < dimensions; ++i) {
    const double low = lower_[i], high = upper_[i];
    if (is_integer(i)) {
      lower_[i] = std::ceil(low);
      upper_[i] = std::floor(high);
    }
    if (!(lower_[i] <= upper_[i]) || low == kInfinity || high == -kInfinity) {
      throw InputError("variable {} has no {}value from {} to {}", i, is_integer(i) ? "whole " : "",
                       low, high);
    }
  }
}

double Space::lower(size_t variable) const { return is_free() ? -kInfinity : lower_[variable]; }
double Space::upper(size_t variable) const { return is_free() ? kInfinity : upper_[variable]; }

template <class Real>
void Space::confine(std::span<Real> point) const {
  constexpr Real kLargest = std::numeric_limits<Real>::max();
  for (size_t i = 0; i < lower_.size(); ++i) {
    Real& value = point[i];
    value = std::clamp<double>(is_integer(i) ? std::round(value) : value, lower_[i], upper_[i]);
    // A bound may lie between two floats.
    if (value < lower_[i]) value = std::nextafter(value, kLargest);
    if (value > upper_[i]) value = std::nextafter(value, -kLargest);
  }
}

template <class Real>
void Space::check_start(std::span<const Real> point, double sigma) const {
  if (point.size() != dimensions_) {
    throw InputError("the start has {} values for {} variables", point.size(), dimensions_);
  }
  if (!(sigma > 0 && std::isfinite(sigma))) {
    throw InputError("sigma is {} but must be a finite number above 0", sigma);
  }
  for (size_t i = 0; i < dimensions_; ++i) {
    const double value = is_integer(i) ? std::round(point[i]) : point[i];
    if (!std::isfinite(value) || value < lower(i) || value > upper(i)) {
      throw InputError("variable {} starts at {} but must be a finite number from {} to {}", i,
                       point[i], lower(i), upper(i));
    }
  }
}

double Space::fold(size_t variable, double value) const {
  const auto [low, high, low_bend, high_bend] = Folding(*this, variable);
  if (low == high) return low;
  const double first = low - low_bend, last = high + high_bend;
  if (value < first) value = 2 * first - value;
  if (value > last) {
    // Between two mirrors the images repeat.
    value = std::isfinite(first)
                ? first + std::abs(std::remainder(value - first, 2 * (last - first)))
                : 2 * last - value;
  }
  if (value < low + low_bend) return low + (value - first) * (value - first) / (4 * low_bend);
  if (value > high - high_bend) return high - (last - value) * (last - value) / (4 * high_bend);
  return value;
}

double Space::unfold(size_t variable, double value) const {
  const auto [low, high, low_bend, high_bend] = Folding(*this, variable);
  if (value < low + low_bend) return low - low_bend + 2 * std::sqrt(low_bend * (value - low));
  if (value > high - high_bend) return high + high_bend - 2 * std::sqrt(high_bend * (high - value));
  return value;
}

template void Space::confine(std::span<float>) const;
template void Space::confine(std::span<double>) const;
template void Space::check_start(std::span<const float>, double) const;
template void Space::check_start(std::span<const double>, double) const;

}  // namespace ratoon
