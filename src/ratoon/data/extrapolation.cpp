#include "ratoon/data/extrapolation.h"

#include <algorithm>

#include "ratoon/base/text.h"
#include "ratoon/data/signal_length.h"

namespace ratoon {

std::optional<Extrapolation> find_extrapolation(const Schema& schema, const Dataset& data) {
  constexpr double kMarkedShare = 0.1;  // Of the range.
  const Encoding& encoding = schema.encoding;
  if (!schema.is_regression() || encoding.empty()) return std::nullopt;
  if (std::vector<std::string> notes; const auto fitted = at_trained_length(schema, data, notes))
    return find_extrapolation(schema, *fitted);
  const Table of_bytes = data.holds_bytes() ? data.as_table() : Table();
  const Table& table = data.holds_bytes() ? of_bytes : data.table;
  const std::vector<std::optional<size_t>> places = encoding.locate(table);

  Bytes is_outside(table.rows);
  std::vector<double> numbers(table.rows);
  std::pair<size_t, size_t> first{SIZE_MAX, 0};  // Its row and column.
  bool is_marked = false;
  for (const Input& input : encoding.inputs) {
    if (input.kind != Input::kLevel || !encoding.scales[input.scale].range) continue;
    const auto [lowest, highest, tiny] = *encoding.scales[input.scale].range;
    table.columns[*places[input.column]].read(0, numbers);
    for (size_t row = 0; row < table.rows; ++row) {
      const double excess = std::max(lowest - numbers[row], numbers[row] - highest);
      if (!(excess > 0)) continue;
      is_outside[row] = 1;
      first = std::min(first, {row, *places[input.column]});
      is_marked = is_marked || excess > kMarkedShare * (highest - lowest);
    }
  }
  if (first.first == SIZE_MAX) return std::nullopt;
  return Extrapolation{
      fmt::format("{} of {} rows are outside the training range, such as {} in column {}; a "
                  "regression does not extrapolate, and answers as at the range's edge",
                  std::ranges::count(is_outside, 1), table.rows, table.place(first.first),
                  shown(table.columns[first.second].name)),
      is_marked};
}

}  // namespace ratoon
