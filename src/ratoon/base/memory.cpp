#include "ratoon/base/memory.h"

#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>

#include "ratoon/base/cgroups.h"
#include "ratoon/base/error.h"

namespace ratoon {
namespace {

double memory_limit() {
  double limit = static_cast<double>(sysconf(_SC_PHYS_PAGES)) * sysconf(_SC_PAGESIZE);
  if (rlimit space{}; getrlimit(RLIMIT_AS, &space) == 0) {
    limit = std::min(limit, static_cast<double>(space.rlim_cur));
  }
  return std::min(limit, cgroup_memory_limit());
}

std::string size_text(double bytes) {
  return bytes < 1e9 ? fmt::format("{:.0f} MB", bytes / 1e6)
                     : fmt::format("{:.1f} GB", bytes / 1e9);
}

}  // namespace

void require_memory(double bytes, std::string_view what) {
  if (const double limit = memory_limit(); bytes > limit) {
    throw InputError("{} would need {} of memory, and there is {}", what, size_text(bytes),
                     size_text(limit));
  }
}

}  // namespace ratoon
