#pragma once

#include <cstddef>

namespace ratoon {

// How many threads are worth starting, where this many processes share this one's cores. It heeds
// the affinity mask, a cgroup's CPU quota, and the limits that joblib and its like set in the
// environment.
size_t usable_cores(size_t processes = 1);

}  // namespace ratoon
