#pragma once

#include "ratoon/base/random.h"
#include "ratoon/learn/program/rules/row_groups.h"

namespace ratoon {

// What a rule must earn to stay, in the loss.
struct RulePrices {
  double condition = 0, class_named = 0, squared_points = 0;
  double most_squared = 0;  // Past so many points, their price rises in a straight line.
  double byte = 0;          // Only where bytes are short.

  // Near enough to the encoded size.
  static double bytes_of(const PointRule& rule);

  double of_condition() const;
  double of_points(int points) const;
  double of(const PointRule& rule) const;
  double of(const Scorecard& card) const;
};

// A scorecard's loss on the rows, and a hill climb of its points by blind steps. Its conditions
// must stay as the groups know them. All arguments must outlive it.
class PointsClimb {
 public:
  PointsClimb(const RuleRows& rows, const RowGroups& groups, Scorecard& card);

  // The cross-entropy or half the squared error, summed over the rows.
  double loss() const;
  // How much that would rise if the rule gave its mean points to all rows.
  double worth(size_t rule) const;
  // Makes it do so. The rule keeps its place, without points.
  void retire(size_t rule);

  // Each number meets a few steps. These return how many were tried.
  size_t climb_rule(size_t rule, const RulePrices& prices, Random& random);
  size_t climb_all(const RulePrices& prices, Random& random);

  // For each row, how much its loss would rise if it got these points too.
  std::vector<float> rises_from(std::span<const int32_t> points) const;

 private:
  const float* mask(size_t rule) const { return &masks_[rule * groups_.size()]; }
  double loss_of(std::span<const float> scores, std::span<const float> partitions) const;
  void shift(std::span<float> scores, size_t rule, size_t output, int everywhere, int inside) const;
  int mean_points(size_t rule, size_t output) const;
  size_t sweep(size_t rule, const RulePrices& prices, Random& random);
  bool try_step(size_t rule, size_t output, int everywhere, int inside, const RulePrices& prices);

  const RuleRows& rows_;
  const RowGroups& groups_;
  Scorecard& card_;
  // Each has a row of groups: for each rule, for each output, and one.
  Buffer<float> masks_, scores_, partitions_, stepped_partitions_;
  std::vector<double> shares_;  // Of the rows' weight, for each rule.
};

}  // namespace ratoon
