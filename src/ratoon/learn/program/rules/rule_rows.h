#pragma once

#include "ratoon/learn/program/rules/rule_kernels.h"
#include "ratoon/learn/program/rules/scorecard.h"

namespace ratoon {

// The training rows of a scorecard, column by column. An example that is repeated to give it weight
// is one row here, so that it cannot pass for many.
class RuleRows {
 public:
  // An input that varies, with what a condition on it may compare it with. No label is used.
  struct Choice {
    uint32_t input;
    bool has_codes;
    Bytes levels;  // Those that occur, rising.
  };

  // Takes the first `most_rows` of the examples, which are in random order.
  RuleRows(const Examples& examples, const Schema& schema, size_t most_rows);

  size_t size() const { return weights.size(); }
  size_t width() const { return width_; }
  size_t padded_size() const { return divide_rounding_up(size(), kRulePadding) * kRulePadding; }
  uint8_t byte(size_t row, uint32_t input) const { return columns_[input * padded_size() + row]; }

  // For the rows on which all conditions hold. Both take padded arrays.
  Cover sum(std::span<const ByteCondition> conditions, std::span<const int16_t> values) const;
  void mark(std::span<const ByteCondition> conditions, std::span<uint8_t> marks) const;
  // Whether a rule that holds on so many rows is about enough of them, and leaves out enough.
  bool is_broad(size_t rows) const { return rows >= fewest_ && rows + fewest_ <= size(); }

  const size_t outputs;
  const double score_per_point;
  std::vector<float> weights;
  // For each row, the output that it is about, and its weight times what that output should be.
  std::vector<uint8_t> labels;
  std::vector<float> goals;
  // Added to a loss, this makes a regression's half its squared error.
  double loss_offset = 0;
  std::vector<Choice> choices;
  // Indices of choices to draw from. One that tells more about a row stands here more often.
  std::vector<uint32_t> draws;

 private:
  using Tests = std::array<ByteTest, Sensor::kMaxBody + 1>;
  std::span<const ByteTest> write_tests(std::span<const ByteCondition> conditions,
                                        Tests& tests) const;
  void find_choices(const Examples& distinct, const Schema& schema);

  Buffer<uint8_t> columns_;  // Then one that is 0 for padding.
  size_t width_, fewest_;
};

}  // namespace ratoon
