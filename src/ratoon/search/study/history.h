#pragma once

#include <deque>

#include "ratoon/base/state.h"
#include "ratoon/search/score_table.h"

namespace ratoon {

// The evaluations in the order of their results. So that a long search of many variables needs no
// great memory, it keeps all only up to a limit, and after that those that set a record.
class History {
 public:
  struct Table {
    std::vector<double> numbers, points, scores;  // Numbers count all evaluations from 1.
  };

  bool has_room(bool is_record) const {
    constexpr size_t kMostForAll = size_t{1} << 20;
    return values_.size() < (is_record ? 2 * kMostForAll : kMostForAll);
  }

  void add(size_t number, std::span<const double> point, std::span<const double> scores) {
    variables_ = point.size();
    values_.push_back(static_cast<double>(number));
    values_.insert(values_.end(), point.begin(), point.end());
    values_.insert(values_.end(), scores.begin(), scores.end());
    ++size_;
  }

  // All scores so far become NaN: they are failures, which did not show the shape.
  void reshape(size_t objectives, size_t constraints);

  size_t size() const { return size_; }
  size_t objectives() const { return objectives_; }
  size_t constraints() const { return constraints_; }
  Table first(size_t count) const;

  void transfer(State& state) { state(size_, variables_, objectives_, constraints_, values_); }

 private:
  size_t size_ = 0, variables_ = 0, objectives_ = 1, constraints_ = 0;
  std::deque<double> values_;
};

}  // namespace ratoon
