#pragma once

#include "ratoon/run/train.h"

namespace ratoon {

// Gives the model the summary that `explain` shows without data, unless its run was interrupted.
void add_summary(Trained& trained, const Task& task, Workers& workers);

}  // namespace ratoon
