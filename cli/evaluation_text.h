#pragma once

#include <nlohmann/json.hpp>

#include "ratoon/model/evaluation.h"

namespace ratoon {

using Json = nlohmann::ordered_json;

// One line, such as "accuracy 99.12% on 10000 examples".
std::string summary_text(const Evaluation& evaluation);
// The other metrics, the figures of each class, and the confusion matrix.
std::string details_text(const Evaluation& evaluation);

// Says on standard error which examples were left out of the score, if any.
void warn_of_unscored(const Evaluation& evaluation, const std::string& data_name);

}  // namespace ratoon
