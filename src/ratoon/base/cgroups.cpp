#include "ratoon/base/cgroups.h"

#include <algorithm>
#include <fstream>
#include <limits>
#include <sstream>

namespace ratoon {
namespace {

constexpr double kNoLimit = std::numeric_limits<double>::infinity();

// Adds the folders from a hierarchy's mount down to `group`.
void add_lineage(const Path& mount, const Path& group, std::vector<Path>& folders) {
  folders.push_back(mount);
  // A container may have its own group mounted as the root, and still be told the whole path.
  for (auto first = group.begin(); first != group.end(); ++first) {
    std::vector<Path> lineage = {mount};
    for (auto name = first; name != group.end(); ++name) lineage.push_back(lineage.back() / *name);
    if (std::error_code missing; is_directory(lineage.back(), missing)) {
      folders.insert(folders.end(), lineage.begin() + 1, lineage.end());
      return;
    }
  }
}

std::vector<Path> folders_of(const std::string& controller, const Path& root) {
  const Path mounts = root / "sys/fs/cgroup";
  std::vector<Path> folders;
  std::ifstream memberships(root / "proc/self/cgroup");
  // A line is ID:CONTROLLERS:PATH, where version 2 has no controllers. See cgroups(7).
  for (std::string line; std::getline(memberships, line);) {
    std::istringstream fields(line);
    std::string id, controllers, path;
    std::getline(std::getline(std::getline(fields, id, ':'), controllers, ':'), path);
    const Path group = Path(path).relative_path();
    if (controllers.empty()) {
      add_lineage(mounts, group, folders);
    } else if ((',' + controllers + ',').find(',' + controller + ',') != std::string::npos) {
      // Controllers that share a mount usually have a link each, but not always.
      std::error_code missing;
      const bool has_link = exists(mounts / controller, missing);
      add_lineage(mounts / (has_link ? controller : controllers), group, folders);
    }
  }
  return folders;
}

}  // namespace

double cgroup_cpu_limit(const Path& root) {
  double cores = kNoLimit;
  for (const Path& folder : folders_of("cpu", root)) {
    double quota = 0, period = 0;
    if (!(std::ifstream(folder / "cpu.max") >> quota >> period)) {
      std::ifstream(folder / "cpu.cfs_quota_us") >> quota;
      std::ifstream(folder / "cpu.cfs_period_us") >> period;
    }
    // No quota is written as "max" or as -1.
    if (quota > 0 && period > 0) cores = std::min(cores, quota / period);
  }
  return cores;
}

double cgroup_memory_limit(const Path& root) {
  double limit = kNoLimit;
  for (const Path& folder : folders_of("memory", root)) {
    for (const char* name : {"memory.max", "memory.limit_in_bytes"}) {
      if (double bytes = 0; std::ifstream(folder / name) >> bytes) limit = std::min(limit, bytes);
    }
  }
  return limit;
}

}  // namespace ratoon
