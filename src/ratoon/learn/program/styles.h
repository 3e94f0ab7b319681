#pragma once

#include "ratoon/learn/program/lineage.h"
#include "ratoon/learn/program/program_learner.h"

namespace ratoon {

// One for each lineage that a run should have. They all have the same leverage.
std::vector<Style> choose_styles(const Task& task, const ProgramOptions& options);

}  // namespace ratoon
