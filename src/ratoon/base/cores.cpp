#include "ratoon/base/cores.h"

#include <sched.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <thread>

#include "ratoon/base/cgroups.h"

namespace ratoon {
namespace {

// It is read afresh each time, as a forked child may have been given another mask.
double cores_in_mask() {
#ifdef __linux__
  cpu_set_t mask;
  if (sched_getaffinity(0, sizeof mask, &mask) == 0) return CPU_COUNT(&mask);
#endif
  return std::thread::hardware_concurrency();
}

}  // namespace

size_t usable_cores(size_t processes) {
  // A quota of 1.5 cores is used up only by two threads.
  size_t cores = static_cast<size_t>(std::min(cores_in_mask(), std::ceil(cgroup_cpu_limit())));
  cores /= processes;
  // Joblib gives each worker process its share by the first, and itself obeys the second.
  for (const char* name : {"OMP_NUM_THREADS", "LOKY_MAX_CPU_COUNT"}) {
    const char* text = std::getenv(name);
    if (const long limit = text != nullptr ? std::atol(text) : 0; limit > 0) {
      cores = std::min<size_t>(cores, limit);
    }
  }
  return std::max<size_t>(cores, 1);
}

}  // namespace ratoon
