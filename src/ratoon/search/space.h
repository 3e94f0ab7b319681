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

  // Makes an integer one of some categories, in no order.
  void make_choice(size_t variable) { set_kind(variable, Kind::kChoice); }
  // Makes a real variable with bounds the logarithm of a whole number.
  void make_log_integer(size_t variable) { set_kind(variable, Kind::kLogInteger); }
  bool is_choice(size_t variable) const { return kind(variable) == Kind::kChoice; }
  bool is_log_integer(size_t variable) const { return kind(variable) == Kind::kLogInteger; }
  bool is_discrete(size_t variable) const {
    return is_integer(variable) || is_log_integer(variable);
  }
  bool has_discrete() const { return !is_integer_.empty() || !kinds_.empty(); }
  // The allowed value that is nearest, and the gap between such values there: 0 for a real.
  double nearest(size_t variable, double value) const;
  double grain(size_t variable, double value) const;
  // How many points there are, which may be infinite.
  double point_count() const;
  // The space of some of the variables.
  Space part(std::span<const size_t> variables) const;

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
  // Of all those numbers, the closest to `near`.
  double unfold_near(size_t variable, double value, double near) const;

 private:
  struct Folding;
  enum class Kind : uint8_t { kPlain, kChoice, kLogInteger };

  Kind kind(size_t variable) const { return kinds_.empty() ? Kind::kPlain : kinds_[variable]; }
  void set_kind(size_t variable, Kind kind);
  void adopt_steps(std::span<const double> steps);

  size_t dimensions_;
  std::optional<double> widest_step_;
  std::vector<double> lower_, upper_, step_shares_;
  std::vector<uint8_t> is_integer_;
  std::vector<Kind> kinds_;
};

}  // namespace ratoon
