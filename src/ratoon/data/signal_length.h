#pragma once

#include "ratoon/data/schema.h"

namespace ratoon {

// An array of signals whose length is not the model's, padded with missing samples or cut to that
// length. Nothing if the data is no such array. It notes how many signals lose samples.
std::optional<Dataset> at_trained_length(const Schema& schema, const Dataset& data,
                                         std::vector<std::string>& notes);

}  // namespace ratoon
