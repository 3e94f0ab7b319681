#include "ratoon/search/space.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "ratoon/base/error.h"

namespace ratoon {
namespace {

constexpr size_t kMaxDimensions = size_t{1} << 31;
// The squares of steps, and their ratios, must be numbers that a double holds.
constexpr double kLeastStep = 1e-150, kMostStep = 1e150;
// A search reaches about two steps to each side, and a bend distorts a small part of that.
constexpr double kStepsInReach = 4, kBendsInReach = 20;

void complete(std::vector<double>& bounds, size_t dimensions, double missing, const char* side) {
  if (bounds.empty()) bounds.assign(dimensions, missing);
  if (bounds.size() != dimensions) {
    throw InputError("there are {} {} bounds for {} variables", bounds.size(), side, dimensions);
  }
}

}  // namespace

// The range that fold() maps onto, and how far its parabolas reach to each side of a bound.
struct Space::Folding {
  Folding(const Space& space, size_t variable) {
    // The values at the ends get as wide a basin as those between them.
    const double slack = space.is_integer(variable) ? 0.5 : 0;
    low = space.lower(variable) - slack;
    high = space.upper(variable) + slack;
    const auto bend_at = [&](double bound) {
      // Without steps, only the bound hints at the variable's scale.
      const double reach = space.widest_step_
                               ? kStepsInReach * *space.widest_step_ * space.step_share(variable)
                               : 1 + std::abs(bound);
      return std::isfinite(bound) ? std::min(reach, high - low) / kBendsInReach : 0;
    };
    low_bend = bend_at(low);
    high_bend = bend_at(high);
  }

  double low, high, low_bend, high_bend;
};

Space::Space(size_t dimensions, std::vector<double> lower, std::vector<double> upper,
             std::span<const size_t> integers, std::span<const double> steps)
    : dimensions_(dimensions), lower_(std::move(lower)), upper_(std::move(upper)) {
  if (dimensions == 0 || dimensions > kMaxDimensions) {
    throw InputError("there are {} variables; a search needs from 1 to {}", dimensions,
                     kMaxDimensions);
  }
  if (!steps.empty()) adopt_steps(steps);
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

void Space::adopt_steps(std::span<const double> steps) {
  if (steps.size() != dimensions_) {
    throw InputError("sigma has {} values for {} variables", steps.size(), dimensions_);
  }
  for (size_t i = 0; i < dimensions_; ++i) {
    if (steps[i] >= kLeastStep && steps[i] <= kMostStep) continue;
    throw InputError("sigma is {} for variable {} but must be from {} to {}", steps[i], i,
                     kLeastStep, kMostStep);
  }
  const auto [narrowest, widest] = std::ranges::minmax(steps);
  widest_step_ = widest;
  if (narrowest == widest) return;
  for (const double step : steps) step_shares_.push_back(step / widest);
}

double Space::lower(size_t variable) const { return is_free() ? -kInfinity : lower_[variable]; }
double Space::upper(size_t variable) const { return is_free() ? kInfinity : upper_[variable]; }

void Space::set_kind(size_t variable, Kind kind) {
  kinds_.resize(dimensions_);
  kinds_[variable] = kind;
}

double Space::nearest(size_t variable, double value) const {
  if (is_free()) return value;
  value = std::clamp(is_integer(variable) ? std::round(value) : value, lower_[variable],
                     upper_[variable]);
  return is_log_integer(variable) ? std::log(std::round(std::exp(value))) : value;
}

double Space::grain(size_t variable, double value) const {
  if (!is_log_integer(variable)) return is_integer(variable) ? 1 : 0;
  return std::log1p(std::exp(-nearest(variable, value)));
}

double Space::point_count() const {
  double count = 1;
  for (size_t i = 0; i < dimensions_; ++i) {
    if (is_log_integer(i)) {
      count *= std::round(std::exp(upper(i))) - std::round(std::exp(lower(i))) + 1;
    } else if (lower(i) < upper(i)) {
      count *= is_integer(i) ? upper(i) - lower(i) + 1 : kInfinity;
    }
  }
  return count;
}

Space Space::part(std::span<const size_t> variables) const {
  Space part = *this;
  part.dimensions_ = variables.size();
  const auto select = [&](auto& values) {
    if (values.empty()) return;
    const auto all = std::exchange(values, {});
    for (const size_t variable : variables) values.push_back(all[variable]);
  };
  select(part.lower_), select(part.upper_), select(part.step_shares_);
  select(part.is_integer_), select(part.kinds_);
  return part;
}

template <class Real>
void Space::confine(std::span<Real> point) const {
  constexpr Real kLargest = std::numeric_limits<Real>::max();
  for (size_t i = 0; i < lower_.size(); ++i) {
    Real& value = point[i];
    value = nearest(i, value);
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

double Space::unfold_near(size_t variable, double value, double near) const {
  const auto [low, high, low_bend, high_bend] = Folding(*this, variable);
  if (low == high) return near;
  const double first = low - low_bend, last = high + high_bend, period = 2 * (last - first);
  const double own = unfold(variable, value);
  double closest = own;
  for (double image : {own, 2 * first - own, 2 * last - own}) {
    if (std::isfinite(period)) image += period * std::round((near - image) / period);
    if (std::abs(image - near) < std::abs(closest - near)) closest = image;
  }
  return closest;
}

template void Space::confine(std::span<float>) const;
template void Space::confine(std::span<double>) const;
template void Space::check_start(std::span<const float>, double) const;
template void Space::check_start(std::span<const double>, double) const;

}  // namespace ratoon
