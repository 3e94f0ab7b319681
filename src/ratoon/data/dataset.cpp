#include "ratoon/data/dataset.h"

#include <fmt/ranges.h>

#include <functional>
#include <numeric>

namespace ratoon {

size_t element_count(const Shape& shape) {
  return std::accumulate(shape.begin(), shape.end(), size_t{1}, std::multiplies());
}

std::string describe(const Shape& shape) { return fmt::to_string(fmt::join(shape, "x")); }

double variance_of(std::span<const double> values) {
  const auto count = static_cast<double>(values.size());
  const double mean = std::accumulate(values.begin(), values.end(), 0.0) / count;
  double sum = 0;
  for (const double value : values) sum += (value - mean) * (value - mean);
  return sum / count;
}

Table Dataset::as_table() const {
  Table result{size(), std::vector<Column>(element_count(shape))};
  for (ptrdiff_t i = 0; Column & column : result.columns) {
    column.cells = {values.owner, values.first + values.stride * i++,
                    values.stride * std::ssize(result.columns), values.element};
  }
  result.settle_names();
  return result;
}

Examples Examples::at(std::span<const uint32_t> places) const {
  const auto pick = [&]<class T>(const std::vector<T>& all) {
    std::vector<T> some(all.empty() ? 0 : places.size());
    for (size_t i = 0; i < some.size(); ++i) some[i] = all[places[i]];
    return some;
  };
  return {width, pick(inputs), pick(labels), pick(targets), pick(rows), owner};
}

Examples Examples::without(const std::vector<bool>& is_out) const {
  std::vector<uint32_t> places;
  for (uint32_t i = 0; i < size(); ++i) {
    if (!is_out[rows[i]]) places.push_back(i);
  }
  return at(places);
}

}  // namespace ratoon
