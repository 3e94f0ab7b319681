#pragma once

#include "ratoon/learn/program/program_learner.h"

namespace ratoon {

// Evolves a classifier of maps. Null if the data does not suit them, if the limits leave no room
// for them, or if the program to `start` from is not made of them.
std::unique_ptr<Learner> make_map_search(const Task& task, const ProgramOptions& options,
                                         const std::optional<Bytes>& start, Workers& workers);

}  // namespace ratoon
