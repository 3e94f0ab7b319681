#pragma once

// Rows that must stay on one side of a split: the user's groups, or else whole recordings. A class
// that has only one recording is parted into its stretches, and one stretch into blocks.

#include "ratoon/data/prepare/data_options.h"

namespace ratoon {

struct Grouping {
  std::vector<uint64_t> keys;  // For each row. Empty if rows are independent.
  std::string units;           // Such as "recordings".
};

// For a split into about `parts` parts. The last blocks of a stretch have the lowest keys.
Grouping find_groups(const Dataset& data, const Examples& examples, const Sequence& sequence,
                     size_t parts);
Grouping groups_in(const Column& column, size_t rows);

// For each row, whether it is one of these or overlaps one.
std::vector<bool> with_neighbours(std::span<const uint32_t> rows, const Sequence& sequence,
                                  size_t all_rows);

}  // namespace ratoon
