#pragma once

#include "ratoon/run/training_files.h"

namespace ratoon {

// One HTML page that needs no network. `subject` is a model, a sweep's folder or a folder of
// models. `data` may be empty.
std::string report_page(const Path& subject, const Path& data, const LabelledSource& source,
                        Workers& workers);

extern const OutputKind kReportOutput;

}  // namespace ratoon
