#pragma once

// Evolves the weights of a network. docs/networks.md explains the methods.

#include "ratoon/learn/learner.h"
#include "ratoon/learn/network/network_options.h"

namespace ratoon {

// The task and the workers must outlive the learner. Throws InputError if the options conflict or
// the search would not fit in memory.
std::unique_ptr<Learner> make_network_learner(const Task& task, const NetworkOptions& options,
                                              Workers& workers);

}  // namespace ratoon
