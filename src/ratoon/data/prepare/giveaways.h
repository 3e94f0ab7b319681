#pragma once

// Columns that alone all but give the target away, as one does that was filled in afterwards.

#include "ratoon/data/schema.h"

namespace ratoon {

// A note for each of the most telling. `keys` has an entry for each row of the data.
std::vector<std::string> giveaway_notes(const Schema& schema, const Dataset& data,
                                        const Examples& training, std::span<const uint64_t> keys,
                                        Workers& workers);

}  // namespace ratoon
