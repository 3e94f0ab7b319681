#pragma once

#include <map>

#include "ratoon/data/dataset.h"

namespace ratoon {

// What a model takes and what it answers.
struct Schema {
  Shape shape;
  std::vector<std::string> classes;
};

// The schema that training on `data` gives, with only the `wanted` classes if any are named.
// Throws InputError for too few or too many classes, or for one that the data lacks.
Schema schema_of(const Dataset& data, const std::vector<std::string>& wanted = {});

// Throws InputError unless the examples have the schema's shape, or its size in one dimension.
void check_shape(const Schema& schema, const Dataset& data);

struct MatchedExamples {
  Examples known;
  std::map<std::string, size_t> unknown;  // How often each label outside the schema occurs.
};

// Renumbers labels as the schema does. Throws InputError for another shape or if none is known.
MatchedExamples match(const Schema& schema, const Dataset& data);

}  // namespace ratoon
