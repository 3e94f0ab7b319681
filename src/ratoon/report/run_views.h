#pragma once

// What the page's script draws of a run, as JSON. Each is null if there is nothing to show.

#include <nlohmann/json.hpp>

#include "ratoon/base/files.h"

namespace ratoon {

using Json = nlohmann::ordered_json;

// From a run folder. Each has a bounded size, however long the run was.
Json summary_view(const Path& folder);
// Every validated generation is kept, and about `rows` others.
Json history_view(const Path& folder, size_t rows);
// The spread of members' accuracies in each generation, and some members themselves.
Json members_view(const Path& folder, size_t points);
// Members in the first two principal components of their sketches.
Json population_view(const Path& folder);

// Four digits are more than a chart can show.
double rounded(double value, int digits = 4);

}  // namespace ratoon
