#pragma once

// What the hold-out split and the folds share: examples in the order of their keys, in which copies
// of a row, or the members of a group, follow each other.

#include <algorithm>

#include "ratoon/data/prepare/groups.h"
#include "ratoon/data/prepare/hold_out.h"

namespace ratoon {

// A tenth of so few distinct rows tells nothing, and would be missed in training.
inline constexpr size_t kFewDistinctRows = 64;

struct RowEntry {
  uint64_t key;
  uint32_t place;  // Among the examples.
  bool must_train = false, is_held = false;
};

// Calls visit(span) for each stretch of equal keys.
template <class Visit>
void for_each_run(std::span<RowEntry> entries, Visit visit) {
  for (auto first = entries.begin(); first != entries.end();) {
    const auto end = std::find_if(first, entries.end(),
                                  [&](const RowEntry& entry) { return entry.key != first->key; });
    visit(std::span(first, end));
    first = end;
  }
}

// The column of --split-by, if any. Throws InputError if it does not suit --split.
const Column* split_column(const Dataset& data, const DataOptions& options);
// The groups that --split asks for, or that the data has, for about `parts` parts.
Grouping grouping_of(const KeyedRows& rows, const Column* by, size_t parts,
                     const DataOptions& options);

class SortedRows {
 public:
  explicit SortedRows(const KeyedRows& rows);

  size_t distinct() const { return distinct_rows_.size(); }
  bool mostly_repeats() const { return entries_.size() >= 2 * distinct(); }
  // Whether the rows fill the grid of their columns' values, as in a truth table or a survey with a
  // few questions. Equal rows are then separate observations, and new data will repeat them too.
  bool fills_grid() const;
  // With a key for each copy.
  std::vector<RowEntry> observations() const;
  // With the keys of their groups, if there are any.
  std::vector<RowEntry> members_of(const Grouping& grouping) const;

 protected:
  uint64_t key_of(uint32_t place) const { return rows_.keys[examples_.rows[place]]; }

  const KeyedRows& rows_;
  const Examples& examples_;
  std::vector<RowEntry> entries_;  // By the key of the row, and then by its answer.

 private:
  uint64_t answer_key(uint32_t place) const;
  void sort(std::vector<RowEntry>& entries) const;

  std::vector<uint32_t> distinct_rows_;  // One of each key.
};

}  // namespace ratoon
