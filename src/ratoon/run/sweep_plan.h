#pragma once

#include "ratoon/base/files.h"
#include "ratoon/run/job.h"

namespace ratoon {

// Options of `train` by name, each as it would be typed. Later ones win.
using Settings = std::vector<std::pair<std::string, std::string>>;

// What a sweep file asks for. docs/sweeps.md describes it.
struct SweepPlan {
  std::string title;
  Path data, recipe;
  size_t replicates = 3;
  Settings fixed;
  std::vector<Settings> cells;

  // Throws InputError if the options conflict.
  void configure(const Settings& cell, TrainingFiles& files, TrainOptions& options) const;
};

// `data` replaces the file's own, if it is given. Throws InputError with the line of a fault.
SweepPlan read_sweep(const Path& path, const Path& data);

}  // namespace ratoon
