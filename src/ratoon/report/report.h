#pragma once

#include <nlohmann/json.hpp>

#include "ratoon/run/training_files.h"

namespace ratoon {

// One HTML page that needs no network. `subject` is a model, a folder of models, or the folder of a
// sweep or of `ratoon minimize`. `data` may be empty.
std::string report_page(const Path& subject, const Path& data, const LabelledSource& source,
                        Workers& workers);
// A page in which those scripts of page/, in that order, draw the report.
std::string framed_page(const nlohmann::ordered_json& report,
                        std::initializer_list<std::string_view> scripts);

extern const OutputKind kReportOutput;

}  // namespace ratoon
