#pragma once

#include <nlohmann/json.hpp>

#include "ratoon/model/evaluation.h"

namespace ratoon {

using Json = nlohmann::ordered_json;

Json evaluation_json(const Evaluation& evaluation);
// One line, such as "accuracy 99.12% on 10000 examples".
std::string accuracy_text(const Evaluation& evaluation);
// The figures of each class, and the confusion matrix.
std::string class_tables_text(const Evaluation& evaluation);

// Says on standard error which examples were left out of the score, if any.
void warn_of_unknown_labels(const Evaluation& evaluation, const std::string& data_name);

}  // namespace ratoon
