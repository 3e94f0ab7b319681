#pragma once

#include "ratoon/learn/learner.h"

namespace ratoon {

// Shifts a candidate's class scores to suit the task's metric, by blind mutation on the held-out
// examples, and scores the result by that metric. `is_tight` is for a program with a limit on its
// size.
Score suit_to_metric(Evolved& candidate, const Task& task, bool is_tight, Workers& workers);

}  // namespace ratoon
