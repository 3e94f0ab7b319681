#pragma once

#include "ratoon/base/options.h"
#include "ratoon/search/study/study.h"

namespace ratoon {

// One line of fewer than `columns` characters, with the evaluations, the best so far and the time
// that is left. `done` evaluations have taken `elapsed`. `sign` is -1 for a user who maximizes.
std::string progress_bar(Study& study, size_t budget, size_t done, Seconds elapsed, double sign,
                         size_t columns);

}  // namespace ratoon
