#include "ratoon/learn/program/rules/rule_lineage.h"

#include <cmath>
#include <numeric>

#include "ratoon/learn/program/rules/rule_variation.h"
#include "ratoon/learn/program/rules/tuning.h"

namespace ratoon {
namespace {

// Each row's number as a 16-bit multiple of one unit.
struct RoundedRises {
  RoundedRises(std::span<const float> rises, size_t padded_size) : values(padded_size, 0) {
    float largest = 1e-9F;
    for (const float rise : rises) largest = std::max(largest, std::abs(rise));
    unit = largest / (INT16_MAX - 1);
    const float scale = 1 / unit;
    for (size_t i = 0; i < rises.size(); ++i)
      values[i] = static_cast<int16_t>(rises[i] * scale + std::copysign(0.5F, rises[i]));
  }

  Buffer<int16_t> values;
  float unit;
};

}  // namespace

RuleLineage::RuleLineage(const RuleRows& rows, Scorecard start, Fits fits)
    : rows_(rows), fits_(std::move(fits)), groups_(rows, {}) {
  if (start.rules.empty()) {
    Random random(0, "base points");
    PointsClimb(rows_, groups_, start).climb_all({}, random);
  }
  adopt(std::move(start));
}

RulePrices RuleLineage::usual_prices(double variance) const {
  const double unit = variance * std::min(1.0, rows_.size() / rule_tuning::kRowsForFullPrices);
  return {
      .condition = unit * rule_tuning::kConditionPrice,
      .class_named = unit * rule_tuning::kPointsPrice,
      .squared_points = unit * rule_tuning::kSquaredScorePrice * std::pow(rows_.score_per_point, 2),
      .most_squared = rule_tuning::kMostSquaredScore / rows_.score_per_point};
}

double RuleLineage::priced_loss() const {
  const double variance = std::max(2 * mean_loss(), rule_tuning::kLeastVariance);
  const double nats = rows_.outputs > 1 ? loss_ : rows_.size() * std::log(variance) / 2;
  return nats + usual_prices(1).of(card_);
}

void RuleLineage::adopt(Scorecard card) {
  card_ = std::move(card);
  std::erase_if(card_.rules, [](const PointRule& rule) { return rule.classes_named() == 0; });
  groups_ = RowGroups(rows_, card_);
  const PointsClimb climb(rows_, groups_, card_);
  loss_ = climb.loss();
  prices_ =
      usual_prices(rows_.outputs > 1 ? 1 : std::max(2 * mean_loss(), rule_tuning::kLeastVariance));

  // Bytes are short if there is room neither for longer rules nor for another one.
  Scorecard longer = card_;
  for (PointRule& rule : longer.rules)
    rule.conditions.resize(rule_tuning::kMostConditions + 1, ByteCondition(rule.conditions[0]));
  if (card_.rules.empty() || fits_(longer)) return;
  Scorecard more = card_;
  more.rules.push_back(longer.rules[0]);
  if (fits_(more)) return;
  double least = INFINITY;
  for (size_t i = 0; i < card_.rules.size(); ++i) {
    const PointRule& rule = card_.rules[i];
    least = std::min(least, (climb.worth(i) - prices_.of(rule)) / RulePrices::bytes_of(rule));
  }
  prices_.byte = rule_tuning::kBytePriceShare * std::max(least, 0.0);
}

// While all points stand still, a rule's loss is a sum over the rows on which it holds. Leaves no
// conditions if a new rule finds none that are broad enough.
void RuleLineage::climb_conditions(Scorecard& child, size_t index, bool is_new, Random& random) {
  PointRule& rule = child.rules[index];
  const std::vector<int32_t> points =
      std::exchange(rule.points, std::vector<int32_t>(rows_.outputs));
  const RoundedRises rises(PointsClimb(rows_, groups_, child).rises_from(points),
                           rows_.padded_size());
  rule.points = points;
  const auto loss_with = [&](std::span<const ByteCondition> conditions) -> double {
    const Cover cover = rows_.sum(conditions, rises.values);
    if (!rows_.is_broad(cover.rows)) return INFINITY;
    return static_cast<double>(rises.unit) * cover.sum + prices_.of_condition() * conditions.size();
  };

  RuleVariation variation(rows_, card_.rules, random);
  const size_t count =
      std::min(rule_tuning::kLeastMutants + rule_tuning::kMutantsPerInput * rows_.choices.size(),
               rule_tuning::kMostMutants);
  // A new rule starts as the best of some random ones. Fewer of them lead to more kinds of rule.
  const size_t founders = is_new ? random.between(1, count / 2) : 0;
  double least = is_new ? INFINITY : loss_with(rule.conditions);
  std::vector<ByteCondition> mutant;
  for (size_t turn = 0; turn < founders + count; ++turn) {
    mutant = rule.conditions;
    turn < founders || mutant.empty() ? variation.redraw(mutant) : variation.mutate(mutant);
    if (const double loss = loss_with(mutant); loss < least) {
      least = loss;
      rule.conditions.swap(mutant);
    }
  }
  mutants_ += founders + count;
}

// Rules go while there are too many, or while one does not earn its price.
void RuleLineage::shed(Scorecard& child, PointsClimb& climb, Random& random) const {
  while (true) {
    std::vector<size_t> living;
    for (size_t i = 0; i < child.rules.size(); ++i) {
      if (child.rules[i].classes_named() > 0) living.push_back(i);
    }
    if (living.empty()) return;
    const bool fits = fits_(child);
    random.shuffle(living);
    living.resize(std::min(living.size(), rule_tuning::kRulesCompared));
    std::vector<double> gains;
    gains.reserve(living.size());
    for (const size_t i : living) gains.push_back(climb.worth(i) - prices_.of(child.rules[i]));
    const auto weakest = std::ranges::min_element(gains);
    if (fits && *weakest > 0) return;
    // One that seems to matter may be replaced by the others, once their points have moved.
    climb.retire(living[fits || !random.one_in(3) ? weakest - gains.begin() : 0]);
  }
}

void RuleLineage::breed(Random& random, bool grows) {
  if (rows_.choices.empty()) return;
  Scorecard child = card_;
  const bool is_new = grows || child.rules.empty() || !random.one_in(3);
  const size_t index = is_new ? child.rules.size() : random.below(child.rules.size());
  if (is_new) child.rules.push_back({{}, RuleVariation(rows_, {}, random).new_points()});

  std::optional<RowGroups> groups;
  for (int round = 0; round < rule_tuning::kRounds; ++round) {
    PointRule& rule = child.rules[index];
    const std::vector<ByteCondition> before = rule.conditions;
    climb_conditions(child, index, is_new && round == 0, random);
    if (rule.conditions.empty()) return;
    if (round > 0 && rule.conditions == before) break;
    groups.emplace(rows_, groups_, rule.conditions, index);
    mutants_ += PointsClimb(rows_, *groups, child).climb_rule(index, prices_, random);
    if (rule.classes_named() == 0) break;
  }
  if (!groups || groups->has_twin(index)) return;
  PointsClimb climb(rows_, *groups, child);
  mutants_ += climb.climb_all(prices_, random);
  const size_t before = child.living_rules();
  shed(child, climb, random);
  if (child.living_rules() < before) mutants_ += climb.climb_all(prices_, random);
  if (climb.loss() + prices_.of(child) < loss_ + prices_.of(card_) && fits_(child))
    adopt(std::move(child));
}

void RuleLineage::transfer(State& state) {
  state(card_, mutants_);
  if (!state.is_loading()) return;
  State::require(card_.base.size() == rows_.outputs && card_.rules.size() <= Scorecard::kMaxRules);
  for (const PointRule& rule : card_.rules) {
    State::require(rule.points.size() == rows_.outputs && !rule.conditions.empty() &&
                   rule.conditions.size() <= Sensor::kMaxBody);
    for (const ByteCondition& condition : rule.conditions)
      State::require(condition.input < rows_.width() &&
                     is_one_of(condition.op, Op::kKeepAtLeast, Op::kKeepAtMost, Op::kKeepEqual));
  }
  adopt(card_);
}

}  // namespace ratoon
