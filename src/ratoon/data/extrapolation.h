#pragma once

// A model takes a number past the training data's as it does the nearest one there, so a regression
// does not follow a trend out of that range.

#include "ratoon/data/schema.h"

namespace ratoon {

struct Extrapolation {
  std::string note;  // How many rows are outside the range, and where the first one is.
  // Whether some number is further out than new rows of the same source often are.
  bool is_marked;
};

// Nothing unless the model is a regression, knows its ranges, and some row of the data, which must
// fit it, is outside them.
std::optional<Extrapolation> find_extrapolation(const Schema& schema, const Dataset& data);

}  // namespace ratoon
