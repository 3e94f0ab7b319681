#pragma once

#include "ratoon/learn/program/rules/points_climb.h"

namespace ratoon {

// One scorecard against its offspring, each of which has one rule that is new or revised. An
// offspring that does better takes over at once and breeds the next.
class RuleLineage {
 public:
  using Fits = std::function<bool(const Scorecard&)>;

  // The rows must outlive it. `fits` says whether a scorecard keeps the limits, as `start` does.
  RuleLineage(const RuleRows& rows, Scorecard start, Fits fits);

  // Breeds one offspring. With `grows`, it has a new rule.
  void breed(Random& random, bool grows = false);

  const Scorecard& card() const { return card_; }
  // Its loss with the prices, by which lineages compare.
  double priced_loss() const;
  double mean_loss() const { return loss_ / rows_.size(); }
  size_t mutants() const { return mutants_; }

  void transfer(State& state);

 private:
  void adopt(Scorecard card);
  RulePrices usual_prices(double variance) const;
  void climb_conditions(Scorecard& child, size_t index, bool is_new, Random& random);
  void shed(Scorecard& child, PointsClimb& climb, Random& random) const;

  const RuleRows& rows_;
  Fits fits_;
  Scorecard card_;
  size_t mutants_ = 0;
  // These follow from the scorecard.
  RowGroups groups_;
  double loss_ = 0;
  RulePrices prices_;
};

}  // namespace ratoon
