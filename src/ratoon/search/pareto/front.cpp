#include "ratoon/search/pareto/front.h"

#include <algorithm>
#include <numeric>

#include "ratoon/search/pareto/leads.h"
#include "ratoon/search/space.h"

namespace ratoon {
namespace {

// A k-d tree of rows, in which each node knows the lowest of each objective under it. Most nodes
// can then be seen to hold nothing that beats a given row.
class DominanceTree {
 public:
  DominanceTree(std::span<const double> table, size_t width, Indices rows)
      : table_(table), width_(width), rows_(std::move(rows)) {
    if (!rows_.empty()) build(1, 0, rows_.size(), 0);
  }

  bool is_beaten(uint32_t row) const { return is_beaten(row, 1, 0, rows_.size()); }

 private:
  static constexpr size_t kLeafRows = 8;

  const double* values(uint32_t row) const { return &table_[row * width_]; }

  bool is_nowhere_above(const double* a, const double* b) const {
    bool holds = true;
    for (size_t k = 0; k < width_; ++k) holds &= a[k] <= b[k];
    return holds;
  }

  void build(size_t node, size_t first, size_t end, size_t axis) {
    if (lowest_.size() < (node + 1) * width_) lowest_.resize(2 * (node + 1) * width_, kInfinity);
    const auto lower_to = [&](const double* other) {
      double* own = &lowest_[node * width_];
      for (size_t k = 0; k < width_; ++k) own[k] = std::min(own[k], other[k]);
    };
    if (end - first <= kLeafRows) {
      for (size_t i = first; i < end; ++i) lower_to(values(rows_[i]));
      return;
    }
    const size_t middle = (first + end) / 2;
    std::nth_element(rows_.begin() + first, rows_.begin() + middle, rows_.begin() + end,
                     [&](uint32_t a, uint32_t b) {
                       return std::pair(values(a)[axis], a) < std::pair(values(b)[axis], b);
                     });
    build(2 * node, first, middle, (axis + 1) % width_);
    build(2 * node + 1, middle, end, (axis + 1) % width_);
    for (const size_t child : {2 * node, 2 * node + 1}) lower_to(&lowest_[child * width_]);
  }

  bool is_beaten(uint32_t row, size_t node, size_t first, size_t end) const {
    const double* own = values(row);
    if (!is_nowhere_above(&lowest_[node * width_], own)) return false;
    if (end - first > kLeafRows) {
      const size_t middle = (first + end) / 2;
      return is_beaten(row, 2 * node, first, middle) || is_beaten(row, 2 * node + 1, middle, end);
    }
    return std::any_of(rows_.begin() + first, rows_.begin() + end, [&](uint32_t other) {
      return is_nowhere_above(values(other), own) &&
             (other < row || !is_nowhere_above(own, values(other)));
    });
  }

  std::span<const double> table_;
  size_t width_;
  Indices rows_;
  std::vector<double> lowest_;  // For each node. Node n has the children 2n and 2n + 1.
};

}  // namespace

Indices non_dominated(std::span<const double> table, size_t objectives) {
  Indices rows(table.size() / objectives);
  std::iota(rows.begin(), rows.end(), 0);
  const auto sift = [&](size_t latest) {
    const DominanceTree tree(table, objectives, Indices(rows.end() - latest, rows.end()));
    std::erase_if(rows, [&](uint32_t row) { return tree.is_beaten(row); });
  };
  // A search's latest few beat most of the rest, and their tree is quickly built.
  constexpr size_t kLatestShare = 16;
  if (rows.size() >= kLatestShare) sift(rows.size() / kLatestShare);
  sift(rows.size());
  return rows;
}

Indices spread_over(std::span<const double> table, size_t objectives, size_t count) {
  Indices rows(table.size() / objectives);
  std::iota(rows.begin(), rows.end(), 0);
  // Halving it step by step lets the scales recover from points that lie far out.
  while (rows.size() > count) {
    Rivals rivals(rows.size(), objectives);
    for (size_t k = 0; k < objectives; ++k) {
      std::vector<double> values;
      for (const uint32_t row : rows) values.push_back(table[row * objectives + k]);
      rivals.place(k, values, values.size());
    }
    Indices kept = rivals.thin_out(std::max(count, rows.size() / 2));
    for (uint32_t& index : kept) index = rows[index];
    rows = std::move(kept);
  }
  return rows;
}

void Front::add(std::span<const double> point, std::span<const double> objectives) {
  constexpr size_t kLeastNumbersPruned = size_t{1} << 21;
  variables_ = point.size();
  width_ = objectives.size();
  points_.insert(points_.end(), point.begin(), point.end());
  objectives_.insert(objectives_.end(), objectives.begin(), objectives.end());
  if (points_.size() + objectives_.size() > kLeastNumbersPruned && count() > 2 * pruned_) prune();
}

void Front::prune() {
  if (count() == pruned_) return;
  const Indices kept = non_dominated(objectives_, width_);
  for (size_t i = 0; i < kept.size(); ++i) {
    if (kept[i] == i) continue;
    std::copy_n(points_.begin() + kept[i] * variables_, variables_,
                points_.begin() + i * variables_);
    std::copy_n(&objectives_[kept[i] * width_], width_, &objectives_[i * width_]);
  }
  pruned_ = kept.size();
  points_.resize(pruned_ * variables_);
  objectives_.resize(pruned_ * width_);
}

size_t Front::size() { return prune(), count(); }

Front::Rows Front::rows() {
  std::vector<double> firsts(size());
  for (size_t i = 0; i < firsts.size(); ++i) firsts[i] = objectives_[i * width_];
  Rows rows{std::vector<double>(points_.size()), std::vector<double>(objectives_.size())};
  for (size_t i = 0; const uint32_t row : ranking(firsts)) {
    const auto point = points_.begin() + row * variables_;
    std::copy(point, point + variables_, &rows.points[i * variables_]);
    std::copy_n(&objectives_[row * width_], width_, &rows.objectives[i++ * width_]);
  }
  return rows;
}

}  // namespace ratoon
