#pragma once

// A scorecard is a short list of rules. Each gives points to some classes where all its conditions
// hold, and the class with the most points wins. As bytecode, a rule is a voter that reads 255 or
// 0.

#include "ratoon/learn/program/genome.h"

namespace ratoon {

struct ByteCondition {
  Op op;  // kKeepAtLeast, kKeepAtMost or kKeepEqual.
  uint32_t input;
  uint8_t threshold;

  uint8_t lowest() const { return op == Op::kKeepAtMost ? 0 : threshold; }
  uint8_t highest() const { return op == Op::kKeepAtLeast ? 255 : threshold; }

  bool operator==(const ByteCondition&) const = default;
  void transfer(State& state) { state(op, input, threshold); }
};

struct PointRule {
  std::vector<ByteCondition> conditions;
  std::vector<int32_t> points;  // For each output. Of two classes, only the second gets any.

  size_t classes_named() const { return points.size() - std::ranges::count(points, 0); }
  void transfer(State& state) { state(conditions, points); }
};

struct Scorecard {
  // A row's rules must fit one word, with room for a newborn.
  static constexpr size_t kMaxRules = 60;

  std::vector<PointRule> rules;
  std::vector<int32_t> base;  // The points with which each output starts.

  // Nothing unless the program is a scorecard.
  static std::optional<Scorecard> parse(ByteView bytecode, const Schema& schema);
  // What one point adds to a tally.
  static int tally_per_point(const Schema& schema);

  // While it evolves, a rule without points may keep its place.
  size_t living_rules() const { return std::ranges::count_if(rules, &PointRule::classes_named); }
  size_t condition_count() const;
  // Rules about the same column stand together.
  Genome genome(const Schema& schema) const;

  void transfer(State& state) { state(rules, base); }
};

}  // namespace ratoon
