#include "ratoon/learn/program/rules/points_climb.h"

#include <cmath>
#include <numeric>
#include <utility>

#include "ratoon/learn/program/rules/tuning.h"

namespace ratoon {
namespace {

constexpr double kBytesOfBareRule = 4, kBytesOfCondition = 4, kBytesOfPoints = 1.5;
// Steps reach up to 2 to this power, which is two units of log-odds.
constexpr int kPointOctaves = 4;
constexpr int kMostRepeats = 16;

}  // namespace

double RulePrices::bytes_of(const PointRule& rule) { return RulePrices{.byte = 1}.of(rule); }

double RulePrices::of_condition() const { return condition + byte * kBytesOfCondition; }

double RulePrices::of_points(int points) const {
  if (points == 0) return 0;
  const double size = std::abs(points), squared = std::min(size, most_squared);
  return class_named + byte * kBytesOfPoints + squared_points * squared * (2 * size - squared);
}

double RulePrices::of(const PointRule& rule) const {
  if (rule.classes_named() == 0) return 0;
  double price = byte * kBytesOfBareRule + of_condition() * rule.conditions.size();
  for (const int points : rule.points) price += of_points(points);
  return price;
}

double RulePrices::of(const Scorecard& card) const {
  double price = 0;
  for (const PointRule& rule : card.rules) price += of(rule);
  return price;
}

PointsClimb::PointsClimb(const RuleRows& rows, const RowGroups& groups, Scorecard& card)
    : rows_(rows),
      groups_(groups),
      card_(card),
      masks_((card.rules.size() + 1) * groups.size(), 0),
      scores_(rows.outputs * groups.size(), 0),
      partitions_(groups.size()),
      stepped_partitions_(groups.size()),
      shares_(card.rules.size() + 1) {
  const size_t count = groups.size(), no_rule = card.rules.size();
  for (size_t rule = 0; rule < card.rules.size(); ++rule) {
    float weight = 0;
    for (size_t i = 0; i < count; ++i) {
      masks_[rule * count + i] = static_cast<int>(groups.patterns[i] >> rule & 1);
      weight += masks_[rule * count + i] * groups.weights[i];
    }
    shares_[rule] = weight / rows.size();
    for (size_t c = 0; c < rows.outputs; ++c)
      shift(scores_, rule, c, 0, card.rules[rule].points[c]);
  }
  for (size_t c = 0; c < rows.outputs; ++c) shift(scores_, no_rule, c, card.base[c], 0);
  find_partitions(scores_, partitions_);
}

void PointsClimb::shift(std::span<float> scores, size_t rule, size_t output, int everywhere,
                        int inside) const {
  if (everywhere == 0 && inside == 0) return;
  const auto low = static_cast<float>(everywhere * rows_.score_per_point),
             more = static_cast<float>(inside * rows_.score_per_point);
  const float* holds = mask(rule);
  for (float& score : scores.subspan(output * groups_.size(), groups_.size()))
    score += low + more * *holds++;
}

double PointsClimb::loss_of(std::span<const float> scores,
                            std::span<const float> partitions) const {
  const auto dot = [](const Buffer<float>& a, std::span<const float> b) {
    return std::transform_reduce(a.begin(), a.end(), b.begin(), 0.0);
  };
  return rows_.loss_offset + dot(groups_.weights, partitions) - dot(groups_.sums, scores);
}

double PointsClimb::loss() const { return loss_of(scores_, partitions_); }

int PointsClimb::mean_points(size_t rule, size_t output) const {
  return static_cast<int>(std::lround(card_.rules[rule].points[output] * shares_[rule]));
}

double PointsClimb::worth(size_t rule) const {
  Buffer<float> scores = scores_, partitions(groups_.size());
  for (size_t c = 0; c < rows_.outputs; ++c)
    shift(scores, rule, c, mean_points(rule, c), -card_.rules[rule].points[c]);
  find_partitions(scores, partitions);
  return loss_of(scores, partitions) - loss();
}

void PointsClimb::retire(size_t rule) {
  for (size_t c = 0; c < rows_.outputs; ++c) {
    const int mean = mean_points(rule, c);
    card_.base[c] += mean;
    shift(scores_, rule, c, mean, -std::exchange(card_.rules[rule].points[c], 0));
  }
  find_partitions(scores_, partitions_);
}

bool PointsClimb::try_step(size_t rule, size_t output, int everywhere, int inside,
                           const RulePrices& prices) {
  double price = 0;
  if (inside != 0) {
    const int points = card_.rules[rule].points[output];
    if (std::abs(points + inside) > kMaxWeight) return false;
    price = prices.of_points(points + inside) - prices.of_points(points);
  }
  const size_t first = output * groups_.size();
  const ScoreStep step{.weights = groups_.weights.data(),
                       .sums = &groups_.sums[first],
                       .scores = &scores_[first],
                       .partitions = partitions_.data(),
                       .mask = mask(rule),
                       .everywhere = static_cast<float>(everywhere * rows_.score_per_point),
                       .inside = static_cast<float>(inside * rows_.score_per_point),
                       .is_regression = rows_.outputs == 1};
  // A smaller gain would let a class that is never seen sink without end.
  constexpr double kLeastGain = 1e-3;
  if (loss_change(step, stepped_partitions_) + price > -kLeastGain) return false;
  partitions_.swap(stepped_partitions_);
  shift(scores_, rule, output, everywhere, inside);
  card_.base[output] += everywhere;
  if (inside != 0) card_.rules[rule].points[output] += inside;
  return true;
}

// A rule's step may come with an opposite one of the base, so that the other rows take the change,
// or all rows keep their mean. A step that wins is tried again, and one that loses is reversed.
size_t PointsClimb::sweep(size_t rule, const RulePrices& prices, Random& random) {
  const bool is_base = rule == card_.rules.size();
  size_t tried = 0;
  for (size_t c = rows_.outputs == 2 ? 1 : 0; c < rows_.outputs; ++c) {
    for (int turn = 0; turn < rule_tuning::kStepsPerSweep; ++turn) {
      const int points = is_base ? 0 : card_.rules[rule].points[c];
      // Most classes get no points from a rule, and are not worth as many steps.
      if (!is_base && points == 0 && turn > 0 && rows_.outputs > 2) break;
      const int sign = random.sign();
      int step = sign * random.between(1, 1 << random.below(kPointOctaves + 1));
      if (points != 0 && rows_.outputs > 2 && random.one_in(8)) step = -points;
      const double share = random.one_in(2) ? shares_[rule] : std::round(shares_[rule]);
      const int rest = -static_cast<int>(std::floor(step * share + random.uniform()));
      const auto wins = [&](int way) {
        ++tried;
        return is_base ? try_step(rule, c, way * step, 0, prices)
                       : try_step(rule, c, way * rest, way * step, prices);
      };
      const int way = wins(1) ? 1 : wins(-1) ? -1 : 0;
      for (int left = way != 0 ? kMostRepeats : 0; left > 0 && wins(way);) --left;
    }
  }
  return tried;
}

size_t PointsClimb::climb_rule(size_t rule, const RulePrices& prices, Random& random) {
  size_t tried = sweep(rule, prices, random);
  tried += sweep(card_.rules.size(), prices, random);
  tried += sweep(rule, prices, random);
  find_partitions(scores_, partitions_);  // Clears the steps' rounding errors.
  return tried;
}

size_t PointsClimb::climb_all(const RulePrices& prices, Random& random) {
  size_t tried = 0;
  for (size_t rule = 0; rule <= card_.rules.size(); ++rule) {
    if (rule == card_.rules.size() || card_.rules[rule].classes_named() > 0)
      tried += sweep(rule, prices, random);
  }
  find_partitions(scores_, partitions_);
  return tried;
}

std::vector<float> PointsClimb::rises_from(std::span<const int32_t> points) const {
  Buffer<float> scores = scores_, partitions(groups_.size());
  std::vector<float> added(rows_.outputs);
  for (size_t c = 0; c < rows_.outputs; ++c) {
    shift(scores, card_.rules.size(), c, points[c], 0);
    added[c] = static_cast<float>(points[c] * rows_.score_per_point);
  }
  find_partitions(scores, partitions);
  for (size_t i = 0; i < partitions.size(); ++i) partitions[i] -= partitions_[i];
  std::vector<float> rises(rows_.size());
  for (size_t row = 0; row < rises.size(); ++row) {
    rises[row] = rows_.weights[row] * partitions[groups_.of_rows[row]] -
                 rows_.goals[row] * added[rows_.labels[row]];
  }
  return rises;
}

}  // namespace ratoon
