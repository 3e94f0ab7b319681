#pragma once

#include "ratoon/data/prepare/data_options.h"
#include "ratoon/data/schema.h"

namespace ratoon {

// The classes that release 0.1 found.
std::vector<std::string> released_classes(const Dataset& data, const DataOptions& options);

// Respells labels as their classes, since that release took 1.1 and 1.10 for one.
void merge_labels_as_released(Dataset& data, const std::vector<std::string>& classes);

// The schema that release 0.1 learned from these examples. Its checkpoints lack theirs, so this
// must not follow changes to learn_schema. That release took some of today's dates for texts, so
// the ways to take them are tried until `is_confirmed` by the schema's JSON.
Schema released_schema(const Dataset& data, const std::vector<std::string>& classes,
                       const Examples& training, const DataOptions& options,
                       const std::function<bool(const std::string&)>& is_confirmed);

}  // namespace ratoon
