#include "ratoon/learn/program/rules/rule_variation.h"

#include <cmath>

#include "ratoon/learn/program/rules/tuning.h"

namespace ratoon {
namespace {

// Compares with the middle of the gap above a level. Of two thresholds that part the levels alike,
// the lower may be shorter to write.
ByteCondition across_gap(Op op, const RuleRows::Choice& choice, ptrdiff_t level) {
  level = std::clamp<ptrdiff_t>(level, 0, std::ssize(choice.levels) - 2);
  const int below = choice.levels[level], middle = (below + choice.levels[level + 1]) / 2;
  return {op, choice.input,
          static_cast<uint8_t>(op == Op::kKeepAtMost ? middle : std::max(middle, below + 1))};
}

// The highest level below the condition's boundary.
ptrdiff_t level_below(const ByteCondition& condition, const RuleRows::Choice& choice) {
  const int last = condition.threshold - (condition.op == Op::kKeepAtLeast ? 1 : 0);
  return std::ranges::upper_bound(choice.levels, last) - choice.levels.begin() - 1;
}

// Null only for a condition of a user's program on an input that does not vary.
const RuleRows::Choice* choice_of(const ByteCondition& condition, const RuleRows& rows) {
  const auto found =
      std::ranges::lower_bound(rows.choices, condition.input, {}, &RuleRows::Choice::input);
  return found != rows.choices.end() && found->input == condition.input ? &*found : nullptr;
}

}  // namespace

// Few points suit a broad rule, and many a narrow one that is seldom wrong.
std::vector<int32_t> RuleVariation::new_points() {
  constexpr double kMost = 24;
  std::vector<int32_t> points(rows_.outputs);
  const auto size = static_cast<int>(std::lround(std::pow(kMost, random_.uniform())));
  size_t named = rows_.outputs > 2 && random_.one_in(2) ? random_.between(1, rows_.outputs) : 1;
  for (; named > 0; --named)
    (rows_.outputs == 2 ? points[1] : random_.pick(points)) = random_.sign() * size;
  return points;
}

// The threshold is a random row's value, so thresholds are as dense as the rows.
ByteCondition RuleVariation::drawn_on(const RuleRows::Choice& choice) {
  const uint8_t value = rows_.byte(random_.below(rows_.size()), choice.input);
  if (choice.has_codes) return {Op::kKeepEqual, choice.input, value};
  const ptrdiff_t level = std::ranges::lower_bound(choice.levels, value) - choice.levels.begin();
  return random_.one_in(2) ? across_gap(Op::kKeepAtMost, choice, level)
                           : across_gap(Op::kKeepAtLeast, choice, level - 1);
}

ByteCondition RuleVariation::new_condition() {
  if (donors_.empty() || !random_.one_in(4))
    return drawn_on(rows_.choices[random_.pick(rows_.draws)]);
  ByteCondition borrowed = random_.pick(random_.pick(donors_).conditions);
  if (random_.one_in(2)) reverse(borrowed);
  return borrowed;
}

void RuleVariation::move_threshold(ByteCondition& condition) {
  constexpr int kOctaves = 7;
  const RuleRows::Choice* choice = choice_of(condition, rows_);
  if (choice == nullptr || choice->levels.size() == 2) {
    condition = new_condition();
  } else if (condition.op == Op::kKeepEqual) {
    condition = drawn_on(*choice);
  } else {
    const int reach = std::min<int>(1 << random_.below(kOctaves), choice->levels.size() / 2);
    const int sign = random_.sign();
    condition = across_gap(condition.op, *choice,
                           level_below(condition, *choice) + sign * random_.between(1, reach));
  }
}

void RuleVariation::reverse(ByteCondition& condition) {
  const RuleRows::Choice* choice = choice_of(condition, rows_);
  if (choice == nullptr || condition.op == Op::kKeepEqual) return;
  condition = across_gap(condition.op == Op::kKeepAtMost ? Op::kKeepAtLeast : Op::kKeepAtMost,
                         *choice, level_below(condition, *choice));
}

void RuleVariation::redraw(std::vector<ByteCondition>& conditions) {
  conditions.assign(1, new_condition());
  if (random_.one_in(2)) mutate(conditions);
}

void RuleVariation::mutate(std::vector<ByteCondition>& conditions) {
  do {
    const size_t place = random_.below(conditions.size());
    const size_t kind = random_.below(10);
    if (kind < 3 && conditions.size() < rule_tuning::kMostConditions) {
      conditions.push_back(new_condition());
    } else if (kind < 5) {
      conditions[place] = new_condition();
    } else if (kind == 5 && conditions.size() > 1) {
      conditions.erase(conditions.begin() + place);
    } else {
      move_threshold(conditions[place]);
    }
  } while (random_.one_in(8));
}

}  // namespace ratoon
