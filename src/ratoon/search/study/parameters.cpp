#include "ratoon/search/study/parameters.h"

#include <algorithm>
#include <numeric>

#include "ratoon/base/error.h"

namespace ratoon {
namespace {

// Whole numbers up to here are exact in a double, with room for halves and for their logarithms.
constexpr double kLargestInteger = 1e15, kLargestLogInteger = 1e12;
constexpr double kLargestReal = 1e150;
constexpr size_t kMostCategories = 10'000;
// The end values of a logarithmic integer reach this far out, to be as likely as their neighbours.
constexpr double kAlmostHalf = 0.49;

}  // namespace

void Parameter::check() const {
  const bool is_whole = type != Type::kReal;
  if (type == Type::kChoice && !(high >= 0 && high < kMostCategories)) {
    throw InputError("{} has {} choices but needs from 1 to {}", name, high + 1, kMostCategories);
  }
  const double largest = !is_whole ? kLargestReal : is_log ? kLargestLogInteger : kLargestInteger;
  for (const double end : {low, high}) {
    if (std::abs(end) <= largest && (!is_whole || end == std::round(end))) continue;
    throw InputError("{} has the bound {} but needs {}numbers from {:g} to {:g}", name, end,
                     is_whole ? "whole " : "", -largest, largest);
  }
  if (low > high) throw InputError("{} has its low, {}, above its high, {}", name, low, high);
  if (is_log && low <= 0) {
    throw InputError("{} is logarithmic, so its low must be above 0, not {}", name, low);
  }
  if (start) check_value(*start);
}

void Parameter::check_value(double value) const {
  if (value >= low && value <= high && (type == Type::kReal || value == std::round(value))) return;
  throw InputError("{} is {} but must be a {}number from {} to {}", name, value,
                   type == Type::kReal ? "" : "whole ", low, high);
}

Parameters::Parameters(std::vector<Parameter> parameters) : parameters_(std::move(parameters)) {
  for (const Parameter& parameter : parameters_) parameter.check();
}

SearchPlan Parameters::plan() const {
  constexpr double kStepsInRange = 4, kLeastRange = 1e-140;
  std::vector<double> lower, upper, steps, start;
  std::vector<size_t> integers;
  for (const Parameter& own : parameters_) {
    const bool is_whole = own.type != Parameter::Type::kReal;
    const auto scaled = [&](double value) { return own.is_log ? std::log(value) : value; };
    const double slack = is_whole && own.is_log ? kAlmostHalf : 0;
    if (is_whole && !own.is_log) integers.push_back(lower.size());
    const double low = lower.emplace_back(scaled(own.low - slack));
    const double high = upper.emplace_back(scaled(own.high + slack));
    const double range = high - low + (is_whole && !own.is_log ? 1 : 0);
    steps.push_back(range > kLeastRange ? range / kStepsInRange : 1);
    const double usual = own.type == Parameter::Type::kChoice ? 0 : std::midpoint(low, high);
    start.push_back(own.start ? scaled(*own.start) : usual);
  }
  Space space(parameters_.size(), lower, upper, integers, steps);
  for (size_t i = 0; const Parameter& own : parameters_) {
    if (own.type == Parameter::Type::kChoice) space.make_choice(i);
    if (own.type == Parameter::Type::kInteger && own.is_log) space.make_log_integer(i);
    ++i;
  }
  space.confine<double>(start);
  return {"", std::move(space), std::move(start), std::ranges::max(steps)};
}

void Parameters::decode(std::span<double> point) const {
  for (size_t i = 0; i < parameters_.size(); ++i) {
    const Parameter& own = parameters_[i];
    if (!own.is_log) continue;
    double value = std::clamp(std::exp(point[i]), own.low, own.high);
    // The numbers that the user gave come back to the last digit.
    for (const double given : {own.low, own.high, own.start.value_or(own.low)}) {
      if (std::abs(value - given) < 1e-12 * given && point[i] == std::log(given)) value = given;
    }
    point[i] = own.type == Parameter::Type::kReal ? value : std::round(value);
  }
}

void Parameters::encode(std::span<double> values, const Space& space) const {
  for (size_t i = 0; i < values.size(); ++i) {
    if (!empty()) {
      parameters_[i].check_value(values[i]);
      if (parameters_[i].is_log) values[i] = std::log(values[i]);
    } else if (!std::isfinite(values[i]) || space.nearest(i, values[i]) != values[i]) {
      throw InputError("variable {} is {} but must be a {} number from {} to {}", i, values[i],
                       space.is_integer(i) ? "whole" : "finite", space.lower(i), space.upper(i));
    }
  }
}

}  // namespace ratoon
