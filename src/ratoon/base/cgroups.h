#pragma once

#include "ratoon/base/files.h"

namespace ratoon {

// The tightest limits that Linux's control groups, of version 1 or 2, put on this process: those of
// its own group and of all above it. Each is infinite if there is none. `root` stands for "/".

// The CPU time that it may use, in cores.
double cgroup_cpu_limit(const Path& root = "/");
// In bytes.
double cgroup_memory_limit(const Path& root = "/");

}  // namespace ratoon
