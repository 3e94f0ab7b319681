#include "ratoon/data/prepare/sorted_rows.h"

#include <cmath>
#include <set>

#include "ratoon/data/prepare/row_keys.h"

namespace ratoon {
namespace {

// A column of numbers with no more values than this is as good as one of categories.
constexpr size_t kFewLevels = 32;

// How many values a column could take, judging by these rows.
double count_levels(const Column& column, std::span<const uint32_t> rows) {
  std::set<double> values;
  bool has_missing = false, is_whole = true;
  for (const uint32_t row : rows) {
    const double value = column.kind == ColumnKind::kText ? column.cells[row] : column.number(row);
    has_missing |= std::isnan(value);
    if (std::isnan(value)) continue;
    values.insert(value);
    is_whole &= value == std::floor(value);
  }
  if (column.kind == ColumnKind::kText || values.size() <= kFewLevels)
    return static_cast<double>(values.size() + has_missing);
  return is_whole ? *values.rbegin() - *values.begin() + 1 : INFINITY;
}

}  // namespace

const Column* split_column(const Dataset& data, const DataOptions& options) {
  const bool is_by_column = !options.split_by.empty();
  if (options.split != SplitRule::kOrder && is_by_column != (options.split == SplitRule::kGroup)) {
    throw InputError("{}", is_by_column ? "--split-by needs --split group or --split order"
                                        : "--split group needs --split-by COLUMN");
  }
  if (!is_by_column) return nullptr;
  if (data.windowing) {
    if (options.split == SplitRule::kGroup) return &*data.groups;
    throw InputError(
        "the order of recordings is that of their names and times, so --split order takes no "
        "--split-by");
  }
  const Column& column = data.table.columns[data.table.require(options.split_by, "--split-by")];
  if (options.split == SplitRule::kOrder) {
    require_kind(data.table, column,
                 column.kind == ColumnKind::kDate ? column.kind : ColumnKind::kNumber);
  }
  return &column;
}

Grouping grouping_of(const KeyedRows& rows, const Column* by, size_t parts,
                     const DataOptions& options) {
  if (options.split == SplitRule::kGroup) return groups_in(*by, rows.data.size());
  if (options.split != SplitRule::kRandom) return {};
  return find_groups(rows.data, rows.examples, rows.sequence, parts);
}

SortedRows::SortedRows(const KeyedRows& rows)
    : rows_(rows), examples_(rows.examples), entries_(examples_.size()) {
  for (uint32_t i = 0; i < entries_.size(); ++i) entries_[i] = {key_of(i), i};
  sort(entries_);
  for_each_run(entries_, [&](std::span<RowEntry> copies) {
    distinct_rows_.push_back(examples_.rows[copies[0].place]);
  });
}

bool SortedRows::fills_grid() const {
  constexpr size_t kMostColumns = 64;
  const Dataset& data = rows_.data;
  if (!mostly_repeats() && distinct() > kFewDistinctRows) return false;
  if (data.holds_bytes() && element_count(data.shape) > kMostColumns) return false;
  const Table table = data.holds_bytes() ? data.as_table() : Table();
  const std::vector<Column>& columns = (data.holds_bytes() ? table : data.table).columns;
  const auto most_cells = static_cast<double>(mostly_repeats() ? 2 * distinct() : distinct());
  double cells = 1;
  size_t counted = 0;
  for (size_t i = 0; i < columns.size() && cells <= most_cells; ++i) {
    if (i == data.target_column || std::ranges::binary_search(rows_.earlier.ignored_columns, i))
      continue;
    cells *= count_levels(columns[i], distinct_rows_);
    ++counted;
  }
  return cells <= most_cells && (mostly_repeats() || counted > 1);
}

std::vector<RowEntry> SortedRows::observations() const {
  std::vector<RowEntry> observations = entries_;
  for_each_run(observations, [&](std::span<RowEntry> copies) {
    uint64_t last_answer = 0, repeat = 0;
    for (RowEntry& copy : copies) {
      const uint64_t answer = answer_key(copy.place);
      repeat = std::exchange(last_answer, answer) == answer ? repeat + 1 : 0;
      copy.key = joined_key(joined_key(copy.key, answer), repeat);
    }
    std::ranges::max_element(copies, {}, &RowEntry::key)->must_train = true;
  });
  sort(observations);
  return observations;
}

std::vector<RowEntry> SortedRows::members_of(const Grouping& grouping) const {
  std::vector<RowEntry> members = entries_;
  if (grouping.keys.empty()) return members;
  for (RowEntry& member : members) member.key = grouping.keys[examples_.rows[member.place]];
  sort(members);
  return members;
}

uint64_t SortedRows::answer_key(uint32_t place) const {
  return rows_.classes.empty() ? std::bit_cast<uint64_t>(examples_.targets[place])
                               : text_key(rows_.classes[examples_.labels[place]]);
}

void SortedRows::sort(std::vector<RowEntry>& entries) const {
  std::ranges::sort(entries, [&](const RowEntry& a, const RowEntry& b) {
    if (a.key != b.key) return a.key < b.key;
    return std::pair(answer_key(a.place), a.place) < std::pair(answer_key(b.place), b.place);
  });
}

}  // namespace ratoon
