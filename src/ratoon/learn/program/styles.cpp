#include "ratoon/learn/program/styles.h"

#include <bit>
#include <cmath>

namespace ratoon {
namespace {

// A rule about a few rows of a table must be able to decide them.
constexpr int kTableLeverage = 2;
constexpr size_t kLongestDoubtfulSignal = 256;

// Bytes that never get large, such as a picture of zeros and ones, need stronger votes.
int leverage_for_range(const Examples& examples) {
  uint8_t highest = 1;
  for (size_t i = 0; i < examples.size() && highest < 128; ++i) {
    highest = std::max(highest, std::ranges::max(std::span(examples.inputs[i], examples.width)));
  }
  return std::min(std::countl_zero(highest), kMostLeverage);
}

size_t usual_lineages(const Task& task) {
  const size_t classes = task.schema.outputs();
  return task.training.size() * classes <= 40'000 ? 4 : classes <= kMaxGroupClasses / 2 ? 2 : 1;
}

// Tables differ in whether they reward a few plain rules or many intricate ones.
struct Taste {
  double threshold_share;
  Bounds<int> new_length;
  double instruction_price, weight_price;
  size_t fewest_examples;
};
constexpr Taste kPlain{0.4, {1, 3}, 8, 4, 32768};
constexpr Taste kIntricate{0.5, {3, 5}, 0.3, 16, 0};
constexpr Taste kMiddling{0.05, {2, 4}, 1, 16, 0};

Style with_taste(Style style, const Taste& taste) {
  style.geometry.threshold_share = taste.threshold_share;
  style.geometry.new_length = taste.new_length;
  style.instruction_price *= taste.instruction_price;
  style.weight_price = taste.weight_price * std::pow(4.0, style.leverage - kTableLeverage);
  style.fewest_examples = taste.fewest_examples;
  return style;
}

}  // namespace

std::vector<Style> choose_styles(const Task& task, const ProgramOptions& options) {
  // A short signal may just as well be a table whose columns are alike, so it is tried as both.
  const Schema& schema = task.schema;
  const bool may_be_table = !schema.encoding.empty() && schema.shape.size() == 1 &&
                            schema.width() <= kLongestDoubtfulSignal;
  const bool must_be_single = options.is_tight() || task.start || !options.start_from.empty();
  const size_t count = options.lineages.value_or(
      (schema.is_table() || may_be_table) && !must_be_single ? usual_lineages(task) : 1);
  if (!std::has_single_bit(count) || (must_be_single && count > 1)) {
    throw InputError(
        "lineages must be 1, 2, 4, 8 or 16, and 1 with --max-bytes, --max-steps or --start-from");
  }
  const bool has_tastes = schema.is_table() || (may_be_table && count > 1);
  Random random(task.seed, "geometry");
  Style style{schema.is_table() ? Geometry() : find_geometry(task.training, random)};
  style.instruction_price = options.size_price;
  // For regression, the lineages' tallies must add up to one program's.
  style.leverage = schema.is_regression() ? std::countr_zero(count)
                   : has_tastes           ? kTableLeverage
                                          : leverage_for_range(task.training);
  if (count > 1) style.weight_price = std::pow(4.0, style.leverage);
  std::vector<Style> styles(count, style);
  if (has_tastes) style.geometry = table_geometry(task.training);
  for (size_t i = 0; i < count && has_tastes; ++i) {
    if (i % 2 == 1 && !styles[i].geometry.axes.empty()) continue;
    const bool is_plain = count > 1 ? i % 2 == 0 : options.is_tight();
    styles[i] = with_taste(style, is_plain ? kPlain : count > 1 ? kIntricate : kMiddling);
  }
  return styles;
}

}  // namespace ratoon
