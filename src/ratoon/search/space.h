#pragma once

#include <cstdint>
#include <limits>
#include <optional>
#include <span>
#include <vector>

namespace ratoon {

inline constexpr double kInfinity = std::numeric_limits<double>::infinity();

// The points that an optimizer may ask for.
class Space {
 public:
  explicit Space(size_t dimensions) : Space(dimensions, {}, {}, {}) {}
  // A list of bounds is empty or has one for each variable, which may be infinite. `integers` are
  // the variables that take whole values only. `steps` is empty, or has the scale on which to
  // search each variable. Throws InputError if no point fits.
  Space(size_t dimensions, std::vector<double> lower, std::vector<double> upper,
        std::span<const size_t> integers = {}, std::span<const double> steps = {});

  size_t dimensions() const { return dimensions_; }
  // Whether it has neither bounds nor integers.
  bool is_free() const { return lower_.empty(); }
  double lower(size_t variable) const;
  double upper(size_t variable) const;
  bool is_integer(size_t variable) const { return !is_integer_.empty() && is_integer_[variable]; }
  // A flag for each variable, or nothing if none is an integer.
  std::span<const uint8_t> integer_flags() const { return is_integer_; }
  // A variable's step over the widest. An optimizer's step size is that of the widest variable, and
  // it moves each other one by this share.
  double step_share(size_t variable) const {
    return step_shares_.empty() ? 1 : step_shares_[variable];
  }
  // That for each variable, or nothing if all are alike.
  std::span<const double> step_shares() const { return step_shares_; }

  // Moves a point to the nearest one in the space.
  template <class Real>
  void confine(std::span<Real> point) const;
  // Throws InputError unless the point is finite and within the bounds, and `sigma` is above 0.
  template <class Real>
  void check_start(std::span<const Real> point, double sigma) const;

  // A smooth map from all numbers onto a variable's range: the identity in the middle, a parabola
  // near each bound and a mirror beyond it. An optimum on a bound then looks like any other.
  double fold(size_t variable, double value) const;
  // A number that folds to `value`, which is within the bounds.
  double unfold(size_t variable, double value) const;

 private:
  struct Folding;

  void adopt_steps(std::span<const double> steps);

  size_t dimensions_;
  std::optional<double> widest_step_;
  std::vector<double> lower_, upper_, step_shares_;
  std::vector<uint8_t> is_integer_;
};

}  // namespace ratoon
