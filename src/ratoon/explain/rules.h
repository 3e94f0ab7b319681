#pragma once

// A model's strongest rules. They are chosen on the `sample`, and counted on all the `rows`. What
// they add is in points.

#include "ratoon/explain/attribution.h"
#include "ratoon/explain/summary.h"

namespace ratoon::explain {

// Of a model that is a sum of terms.
std::vector<Rule> strongest_terms(const Subject& subject, Rows sample, Rows rows, size_t count,
                                  Workers& workers);
// Of any other: for each feature, the one threshold that best tells its shares apart. `shares` has
// a value for each feature, then each output, then each row of the sample.
std::vector<Rule> strongest_thresholds(const Subject& subject, Rows sample,
                                       std::span<const float> shares, Rows rows, size_t count);

}  // namespace ratoon::explain
