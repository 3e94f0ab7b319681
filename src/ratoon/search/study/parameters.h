#pragma once

#include <optional>
#include <string>

#include "ratoon/search/by_name.h"

namespace ratoon {

// A variable as its user knows it. A choice's values count its categories from 0.
struct Parameter {
  enum class Type { kReal, kInteger, kChoice };

  std::string name;
  Type type = Type::kReal;
  double low = 0, high = 1;  // Both are allowed.
  bool is_log = false;       // Whether it is searched by its logarithm.
  std::optional<double> start{};

  // These throw InputError, with its name.
  void check() const;
  void check_value(double value) const;
};

// The way between parameters' values and an optimizer's points. With no parameters they are equal.
class Parameters {
 public:
  Parameters() = default;
  explicit Parameters(std::vector<Parameter> parameters);

  bool empty() const { return parameters_.empty(); }
  // With their space, their start, which is the middle by default, and steps that span the ranges.
  SearchPlan plan() const;
  void decode(std::span<double> point) const;
  // Throws InputError unless the values are a point of `space`.
  void encode(std::span<double> values, const Space& space) const;

 private:
  std::vector<Parameter> parameters_;
};

}  // namespace ratoon
