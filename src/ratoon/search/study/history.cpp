#include "ratoon/search/study/history.h"

namespace ratoon {

History::Table History::first(size_t count) const {
  Table table;
  auto next = values_.begin();
  const auto take = [&](std::vector<double>& column, size_t width) {
    column.insert(column.end(), next, next + width);
    next += width;
  };
  for (size_t i = 0; i < std::min(count, size_); ++i) {
    take(table.numbers, 1);
    take(table.points, variables_);
    take(table.scores, objectives_ + constraints_);
  }
  return table;
}

void History::reshape(size_t objectives, size_t constraints) {
  const Table table = first(size_);
  const std::vector<double> failure(objectives + constraints, NAN);
  values_.clear();
  size_ = 0;
  objectives_ = objectives;
  constraints_ = constraints;
  for (const double number : table.numbers) {
    add(number, std::span(table.points).subspan(size_ * variables_, variables_), failure);
  }
}

}  // namespace ratoon
