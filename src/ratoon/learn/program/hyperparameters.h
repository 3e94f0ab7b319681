#pragma once

#include "ratoon/learn/program/lineage.h"
#include "ratoon/learn/program/program_learner.h"

namespace ratoon {

// One for each lineage that a run should have. They all have the same vote_shift.
std::vector<Hyperparameters> choose_hyperparameters(const Task& task,
                                                    const ProgramOptions& options);

}  // namespace ratoon
