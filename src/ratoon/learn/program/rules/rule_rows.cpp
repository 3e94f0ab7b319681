#include "ratoon/learn/program/rules/rule_rows.h"

#include <numeric>
#include <unordered_map>

#include "ratoon/learn/program/geometry.h"
#include "ratoon/learn/program/rules/tuning.h"
#include "ratoon/model/program_model.h"

namespace ratoon {

RuleRows::RuleRows(const Examples& examples, const Schema& schema, size_t most_rows)
    : outputs(schema.outputs()),
      score_per_point(schema.is_regression()
                          ? static_cast<double>(Scorecard::tally_per_point(schema)) / kTallyPerScore
                          : rule_tuning::kLogOddsPerPoint),
      width_(examples.width) {
  Examples distinct{width_};
  std::unordered_map<const uint8_t*, size_t> rows;
  for (size_t i = 0; i < examples.size() && size() < most_rows; ++i) {
    const auto [place, is_new] = rows.emplace(examples.inputs[i], size());
    if (is_new) {
      distinct.inputs.push_back(examples.inputs[i]);
      labels.push_back(examples.labels[i]);
      goals.push_back(schema.is_regression() ? schema.units.score(examples.targets[i]) : 1);
      weights.push_back(0);
    }
    ++weights[place->second];
  }
  // A row counts as one on average, so that prices mean the same however rows are weighted.
  const double mean = std::reduce(weights.begin(), weights.end(), 0.0) / size();
  for (size_t row = 0; row < size(); ++row) {
    weights[row] /= mean;
    if (schema.is_regression()) loss_offset += weights[row] * std::pow(goals[row], 2) / 2;
    goals[row] *= weights[row];
  }

  const size_t stride = padded_size();
  columns_.assign((width_ + 1) * stride, 0);
  for (size_t row = 0; row < size(); ++row) {
    for (size_t i = 0; i < width_; ++i) columns_[i * stride + row] = distinct.inputs[row][i];
    columns_[width_ * stride + row] = 1;
  }
  fewest_ = std::clamp(size() / rule_tuning::kFewestRowsOneIn,
                       std::clamp<size_t>(size() / 2, 1, rule_tuning::kFewestRowsOfTinyTable),
                       rule_tuning::kFewestRows);
  find_choices(distinct, schema);
}

void RuleRows::find_choices(const Examples& distinct, const Schema& schema) {
  const Bytes category_counts = schema.encoding.category_counts();
  const std::optional<Planes>& planes = schema.encoding.planes;
  std::vector<std::optional<uint32_t>> choice_of(width_);
  for (uint32_t input = 0; input < width_; ++input) {
    // A rule is about a signal's own values, which a reader knows.
    if (planes && planes->order(input / planes->signal.length) > 0) continue;
    std::array<bool, 256> occurs{};
    for (const uint8_t level : std::span(&columns_[input * padded_size()], size()))
      occurs[level] = true;
    Choice choice{input, !category_counts.empty() && category_counts[input] > 1, {}};
    for (size_t level = 0; level < occurs.size(); ++level) {
      if (occurs[level]) choice.levels.push_back(level);
    }
    if (choice.levels.size() < 2) continue;
    choice_of[input] = choices.size();
    choices.push_back(std::move(choice));
  }
  for (const int input : table_geometry(distinct).places) {
    if (const std::optional<uint32_t> choice = choice_of[input]) draws.push_back(*choice);
  }
}

std::span<const ByteTest> RuleRows::write_tests(std::span<const ByteCondition> conditions,
                                                Tests& tests) const {
  const size_t stride = padded_size();
  tests[0] = {&columns_[width_ * stride], 1, 1};
  for (size_t i = 0; const ByteCondition& condition : conditions)
    tests[++i] = {&columns_[condition.input * stride], condition.lowest(), condition.highest()};
  return std::span(tests).first(conditions.size() + 1);
}

Cover RuleRows::sum(std::span<const ByteCondition> conditions,
                    std::span<const int16_t> values) const {
  Tests tests;
  return sum_where(write_tests(conditions, tests), values);
}

void RuleRows::mark(std::span<const ByteCondition> conditions, std::span<uint8_t> marks) const {
  Tests tests;
  mark_where(write_tests(conditions, tests), marks);
}

}  // namespace ratoon
