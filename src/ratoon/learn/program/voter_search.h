#pragma once

#include "ratoon/learn/program/program_learner.h"

namespace ratoon {

// Evolves short voters that read the input itself, in one or several lineages.
std::unique_ptr<Learner> make_voter_search(const Task& task, const ProgramOptions& options,
                                           const std::optional<Bytes>& start, Workers& workers);

}  // namespace ratoon
