#pragma once

// What the page's script draws, as JSON. Each is null if there is nothing to show.

#include "ratoon/model/model.h"
#include "ratoon/report/run_views.h"

namespace ratoon {

// From a model. `examples` may be empty.
Json evolved_view(const ProgramModel& program, const Schema& schema, const Examples& examples);
Json evolved_view(const NetworkModel& network, const Schema& schema, const Examples& examples);
Json mistakes_view(const Model& model, const Dataset& data, const Examples& examples,
                   Workers& workers);

// Values for each input byte, as a picture, a curve or the largest by name, whichever suits the
// schema. `is_signed` ones are scaled around 0, and others are bytes.
Json input_view(std::span<const double> values, const Schema& schema, bool is_signed);

}  // namespace ratoon
