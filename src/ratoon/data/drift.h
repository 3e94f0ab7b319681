#pragma once

// Whether new data is like the data that a model was trained on. An encoding gives bytes for any
// number or text, so without this a change of unit or of spelling would pass in silence.

#include "ratoon/data/schema.h"

namespace ratoon {

// For a schema of bytes or of a signal whose encoding is settled. `rows` are the training rows.
std::optional<Peaks> find_peaks(const Schema& schema, const Dataset& data,
                                std::span<const uint32_t> rows);

// Counts unseen categories and values on another scale, and returns notes on them. Throws
// InputError if they are most of a column or of the examples. `inputs` are the data's rows.
std::vector<std::string> check_drift(const Schema& schema, const Dataset& data,
                                     const Examples& inputs, Workers& workers);

}  // namespace ratoon
