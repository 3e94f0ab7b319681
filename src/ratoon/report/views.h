#pragma once

// What the page's script draws, as JSON. Each is null if there is nothing to show.

#include <nlohmann/json.hpp>

#include "ratoon/model/model.h"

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

// From a model. `examples` may be empty.
Json evolved_view(const ProgramModel& program, const Schema& schema, const Examples& examples);
Json evolved_view(const NetworkModel& network, const Schema& schema, const Examples& examples);
Json mistakes_view(const Model& model, const Dataset& data, const Examples& examples,
                   Workers& workers);

// Values for each input byte, as a picture, a curve or the largest by name, whichever suits the
// schema. `is_signed` ones are scaled around 0, and others are bytes.
Json input_view(std::span<const double> values, const Schema& schema, bool is_signed);

// Four digits are more than a chart can show.
double rounded(double value);

}  // namespace ratoon
