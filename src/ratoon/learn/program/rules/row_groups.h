#pragma once

#include "ratoon/learn/program/rules/rule_rows.h"

namespace ratoon {

// Rows on which the same rules hold have the same scores, so points can be judged on such groups.
// Ten rules make a few hundred of them, however many rows there are.
struct RowGroups {
  RowGroups(const RuleRows& rows, const Scorecard& card);
  // The groups of `coarser`, split by conditions that take the place of its rule `index`.
  RowGroups(const RuleRows& rows, const RowGroups& coarser,
            std::span<const ByteCondition> conditions, size_t index);

  size_t size() const { return patterns.size(); }
  // Whether another rule parts the rows just as this one does, which must hold on some but not all.
  bool has_twin(size_t rule) const;

  std::vector<uint32_t> of_rows;
  // These are padded with empty groups.
  std::vector<uint64_t> patterns;  // A bit for each rule that holds.
  Buffer<float> weights;
  Buffer<float> sums;  // Of the rows' goals: a row of groups for each output.

 private:
  void split(const RuleRows& rows, const RowGroups& coarser,
             std::span<const ByteCondition> conditions, size_t index);
  void add_up(const RuleRows& rows);
};

}  // namespace ratoon
