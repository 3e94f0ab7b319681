#include "ratoon/search/brood_ga.h"

#include <cmath>
#include <numeric>

namespace ratoon {

void BroodOptions::declare(OptionTable& table) {
  constexpr size_t kMost = size_t{1} << 20;
  table.add("pairs", pairs, {1, kMost}, "Pairs of parents that are drawn in each generation.");
  table.add("brood", brood, {1, kMost}, "Offspring of each pair.");
  table.add("selection", selection, {"proportional", "tournament", "truncation", "lexicase"},
            "How parents and survivors are drawn. Proportional is in proportion to accuracy.");
  table.add("tournament-size", tournament_size, {1, kMost}, "Entrants in each tournament.");
  table.add("truncation-share", truncation_share, {0.0, 1.0},
            "The share that truncation draws from.");
}

double ErrorTable::mean(size_t index) const {
  const auto values = row(index);
  return std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(cases);
}

bool ErrorTable::has_survivor() const {
  for (size_t index = 0; index < rows(); ++index) {
    if (!std::isnan(mean(index))) return true;
  }
  return false;
}

Indices select_rows(const ErrorTable& table, const BroodOptions& options, size_t count,
                    Random& random) {
  if (options.selection == Selection::kLexicase) {
    return select_by_lexicase(table.errors, table.cases, count, random);
  }
  std::vector<double> losses(table.rows());
  for (size_t index = 0; index < losses.size(); ++index) losses[index] = table.mean(index);
  switch (options.selection) {
    case Selection::kTournament:
      return select_by_tournament(losses, options.tournament_size, count, random);
    case Selection::kTruncation:
      return select_by_truncation(losses, options.truncation_share, count, random);
    default: return select_in_proportion(losses, 1, count, random);
  }
}

}  // namespace ratoon
