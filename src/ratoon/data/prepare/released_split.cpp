// Checkpoints and models of release 0.1 depend on this, so it must not change.

#include <cmath>

#include "ratoon/data/prepare/sorted_rows.h"

namespace ratoon {

Split released_split(const Dataset& data, const Examples& examples, bool holds_out,
                     const DataOptions& options) {
  const size_t size = examples.size();
  size_t count = std::min(size / 10, 3000 + size / 100);
  if (options.validation_share) count = std::llround(*options.validation_share * size);
  if (!holds_out) count = 0;
  Random random(0, "validation split");
  if (options.split == SplitRule::kRandom || options.split == SplitRule::kRows || count == 0)
    return split_by_class(examples, count, random);
  const Column* const by = split_column(data, options);
  if (options.split == SplitRule::kOrder) {
    const auto rank = [&](size_t row) { return by != nullptr ? by->number(row) : row; };
    return split_last(examples, count, rank, random);
  }
  const Column groups = by->as_text(data.size());
  std::map<std::string_view, double> ranks;
  for (const std::string& text : groups.texts) ranks[text];
  for (auto& [text, rank] : ranks) rank = random.uniform();
  return split_last(
      examples, count, [&](size_t row) { return ranks[groups.texts[groups.code(row)]]; }, random);
}

}  // namespace ratoon
