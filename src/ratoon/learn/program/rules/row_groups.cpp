#include "ratoon/learn/program/rules/row_groups.h"

namespace ratoon {

RowGroups::RowGroups(const RuleRows& rows, const Scorecard& card)
    : of_rows(rows.size()), patterns(1) {
  for (size_t index = 0; index < card.rules.size(); ++index)
    split(rows, *this, card.rules[index].conditions, index);
  add_up(rows);
}

RowGroups::RowGroups(const RuleRows& rows, const RowGroups& coarser,
                     std::span<const ByteCondition> conditions, size_t index)
    : of_rows(rows.size()) {
  split(rows, coarser, conditions, index);
  add_up(rows);
}

bool RowGroups::has_twin(size_t rule) const {
  uint64_t alike = ~(uint64_t{1} << rule), opposite = alike;
  for (size_t i = 0; i < size() && weights[i] > 0; ++i) {
    const uint64_t agreeing = (patterns[i] >> rule & 1) != 0 ? patterns[i] : ~patterns[i];
    alike &= agreeing;
    opposite &= ~agreeing;
  }
  return (alike | opposite) != 0;
}

void RowGroups::split(const RuleRows& rows, const RowGroups& coarser,
                      std::span<const ByteCondition> conditions, size_t index) {
  constexpr uint32_t kUnseen = UINT32_MAX;
  Buffer<uint8_t> holds(rows.padded_size());
  rows.mark(conditions, holds);
  std::vector<uint32_t> halves(2 * coarser.size(), kUnseen);
  std::vector<uint64_t> finer;
  for (size_t row = 0; row < rows.size(); ++row) {
    const uint32_t whole = coarser.of_rows[row];
    uint32_t& half = halves[2 * whole + holds[row]];
    if (half == kUnseen) {
      half = finer.size();
      finer.push_back((coarser.patterns[whole] & ~(uint64_t{1} << index)) | uint64_t{holds[row]}
                                                                                << index);
    }
    of_rows[row] = half;
  }
  patterns = std::move(finer);
}

void RowGroups::add_up(const RuleRows& rows) {
  constexpr size_t kPadding = kRulePadding / sizeof(float);
  patterns.resize(divide_rounding_up(size(), kPadding) * kPadding);
  const size_t count = size();
  weights.assign(count, 0);
  sums.assign(count * rows.outputs, 0);
  for (size_t row = 0; row < rows.size(); ++row) {
    weights[of_rows[row]] += rows.weights[row];
    sums[rows.labels[row] * count + of_rows[row]] += rows.goals[row];
  }
}

}  // namespace ratoon
