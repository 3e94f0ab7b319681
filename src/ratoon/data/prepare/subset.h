#pragma once

#include "ratoon/data/prepare/data_options.h"
#include "ratoon/data/schema.h"

namespace ratoon {

// The examples that --subset and --balanced leave.
Examples choose_subset(Examples examples, const Schema& schema, const DataOptions& options);

// `size` examples with equally many of each class, or without a size as many as there can be.
// Throws InputError, which names `option`, if there are too few.
Examples balanced_subset(const Examples& examples, const Schema& schema, std::optional<size_t> size,
                         std::string_view option, Random random);

}  // namespace ratoon
