#pragma once

#include "ratoon/learn/learner.h"

namespace ratoon {

// The program of the task's starting model, or else the bytecode or .rasm source at `path`, if
// there is one.
std::optional<Bytes> start_program(const Task& task, const Path& path);

}  // namespace ratoon
