#pragma once

#include "ratoon/run/sweep_plan.h"

namespace ratoon {

inline constexpr const char* kSweepFile = "sweep.json";

struct SweepObserver {
  // Threads call it at once, between generations.
  std::function<bool()> goes_on;
  // One thread at a time calls it, with a line of text, as each run ends.
  std::function<void(const std::string&)> say;
};

// Runs whatever `folder` has no result for yet, each run on one thread. Writes results.csv,
// summary.csv and sweep.json there, and returns the last. It returns nothing if it is
// interrupted, and null on any rank but the leader.
std::optional<nlohmann::ordered_json> run_sweep(const SweepPlan& plan, const Path& folder,
                                                Workers& workers, const SweepObserver& observer);

}  // namespace ratoon
