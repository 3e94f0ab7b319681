#pragma once

// Scores as text, from the JSON that --json prints.

#include <nlohmann/json.hpp>

namespace ratoon {

using Json = nlohmann::ordered_json;

// One line, such as "accuracy 99.12% on 10000 examples".
std::string summary_text(const Json& evaluation);
// The same for the "folds" of a run's summary.
std::string folds_text(const Json& folds);
// The other metrics, the figures of each class, and the confusion matrix.
std::string details_text(const Json& evaluation);
// For a function, one line such as "fails 2 of 100 cases, at lines 7, 31".
std::string exactness_text(const Json& exactness);

// Says on standard error which examples were left out of the score, if any.
void warn_of_unscored(const Json& evaluation, const std::string& data_name);

void print_notes(const std::vector<std::string>& notes, const std::string& data_name);

}  // namespace ratoon
