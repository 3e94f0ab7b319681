#pragma once

#include <string>
#include <vector>

namespace ratoon {

// Samples that follow each other evenly, without a gap. Those of sound are frames of log-mel bands.
struct Take {
  double start = 0;             // From the file's first row: in seconds, or without a rate in rows.
  double step = 1;              // From one sample to the next, in the same unit.
  std::vector<float> values{};  // Sample after sample, with a value for each channel.
  // These two are empty, or have an entry for each sample. A label is a regression's target or an
  // index into its recording's `labels`, and NaN if it is missing.
  std::vector<double> labels{};
  std::vector<uint32_t> groups{};
};

// One file.
struct Recording {
  std::vector<Take> takes;
  std::vector<std::string> labels{}, groups{};
  bool is_resampled = false;
};

}  // namespace ratoon
