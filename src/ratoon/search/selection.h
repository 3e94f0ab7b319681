#pragma once

// Selection, from losses to indices. It knows nothing of genomes. Lower is better, and a loss that
// is NaN or infinite is invalid: it ranks last, and is drawn only if no loss is valid.

#include <span>
#include <vector>

#include "ratoon/base/random.h"

namespace ratoon {

using Indices = std::vector<uint32_t>;

size_t count_invalid(std::span<const double> losses);
// Every index, best first. Equal losses keep their order.
Indices ranking(std::span<const double> losses);
// Each loss's place, from -0.5 for the best to 0.5 for the worst. Equal losses share their places.
std::vector<double> centred_ranks(std::span<const double> losses);
// How many members a share of a population is. Any share above 0 is at least one.
size_t members_in_share(double share, size_t population);

// The best of `size` draws from `entrants`, as a position in `entrants`.
size_t hold_tournament(std::span<const double> losses, std::span<const uint32_t> entrants,
                       size_t size, Random& random);

// The rest each draw `count` indices, with replacement, from at least one member.

// Evenly from the best `share`.
Indices select_by_truncation(std::span<const double> losses, double share, size_t count,
                             Random& random);
Indices select_by_tournament(std::span<const double> losses, size_t size, size_t count,
                             Random& random);
// In proportion to how far a loss is below `worst`, or evenly if none is. With error rates as the
// losses and 1 as `worst`, that is in proportion to accuracy.
Indices select_in_proportion(std::span<const double> losses, double worst, size_t count,
                             Random& random);
// Takes the cases in random order, and keeps the members with the least error on each. `errors`
// has a row of `cases` values for each member, and one invalid value makes a member invalid.
Indices select_by_lexicase(std::span<const float> errors, size_t cases, size_t count,
                           Random& random);

}  // namespace ratoon
