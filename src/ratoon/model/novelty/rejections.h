#pragma once

#include <nlohmann/json_fwd.hpp>

#include "ratoon/model/model.h"

namespace ratoon {

// The answer for a rejected example. It is none of the classes.
std::string rejected_label(const Schema& schema);

// The evaluation of a model with a detector, whose keys docs/novelty.md lists. Examples with labels
// that it has not learned count as novel, and the data may have no labels at all.
nlohmann::ordered_json evaluate_rejections(const Model& model, const Dataset& data,
                                           Workers& workers);

}  // namespace ratoon
