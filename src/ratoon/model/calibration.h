#pragma once

#include "ratoon/base/bytes.h"

namespace ratoon {

// Scores to probabilities: the softmax of scale * score + offset. It never changes a prediction.
struct Calibration {
  double scale = 1;
  std::vector<double> offsets;  // One for each class.

  // `scores` has a row for each example, and so has the result.
  std::vector<double> probabilities(std::span<const float> scores) const;
};

// The likeliest scale for labelled examples, and with `fits_offsets` the likeliest offsets.
Calibration calibrate(std::span<const float> scores, ByteView labels, bool fits_offsets);

}  // namespace ratoon
