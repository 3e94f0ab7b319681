#pragma once

#include "ratoon/report/run_views.h"
#include "ratoon/run/training_files.h"

namespace ratoon {

// All that the page shows of a saved model or function, and of its run. `data` may be empty.
Json model_report(const Path& path, const Path& data, const LabelledSource& source,
                  Workers& workers);

}  // namespace ratoon
