#pragma once

#include "ratoon/run/sweep_plan.h"

namespace ratoon {

struct SweepRun {
  size_t cell = 0, replicate = 0, seed = 0;
  Path model{};          // From the sweep's folder.
  std::string metric{};  // The key that it is judged by.
  nlohmann::ordered_json summary{};
  std::string failure{};

  void transfer(State& state) {
    std::string path = model.string();
    Bytes packed = nlohmann::ordered_json::to_cbor(summary);
    state(seed, path, metric, packed, failure);
    model = path;
    summary = nlohmann::ordered_json::from_cbor(packed);
  }
};

// Such as "parents=2 elites=0.1".
std::string cell_text(const Settings& cell);

// The mean, and half the width of its 95% confidence interval by Student's t, which is NaN for one
// value.
std::pair<double, double> mean_and_margin(std::span<const double> values);

// Throws InputError as check_output does, for the files that summarise_sweep writes.
void check_sweep_outputs(const SweepPlan& plan, const Path& folder);

// Ranks the cells on validation examples, writes the sweep's files, and returns sweep.json.
nlohmann::ordered_json summarise_sweep(const SweepPlan& plan, std::span<const SweepRun> runs,
                                       const Path& folder);

}  // namespace ratoon
