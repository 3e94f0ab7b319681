#pragma once

#include "ratoon/base/random.h"
#include "ratoon/learn/program/rules/rule_rows.h"

namespace ratoon {

// Blind variation of rules. Nothing here sees a label or a loss. Some input must vary.
class RuleVariation {
 public:
  // `donors` are living rules, whose conditions new ones may borrow.
  RuleVariation(const RuleRows& rows, std::span<const PointRule> donors, Random& random)
      : rows_(rows), donors_(donors), random_(random) {}

  std::vector<int32_t> new_points();
  void redraw(std::vector<ByteCondition>& conditions);
  void mutate(std::vector<ByteCondition>& conditions);

 private:
  ByteCondition new_condition();
  ByteCondition drawn_on(const RuleRows::Choice& choice);
  void move_threshold(ByteCondition& condition);
  void reverse(ByteCondition& condition);

  const RuleRows& rows_;
  std::span<const PointRule> donors_;
  Random& random_;
};

}  // namespace ratoon
