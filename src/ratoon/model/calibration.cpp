#include "ratoon/model/calibration.h"

#include <algorithm>
#include <cmath>

namespace ratoon {
namespace {

constexpr int kMostRounds = 60;
constexpr double kTolerance = 1e-3;
constexpr double kLeastScale = 1e-3, kMostScale = 1e3;

}  // namespace

std::vector<double> Calibration::probabilities(std::span<const float> scores) const {
  std::vector<double> all(scores.size());
  for (size_t first = 0; first < all.size(); first += offsets.size()) {
    const std::span<double> row(&all[first], offsets.size());
    for (size_t i = 0; i < row.size(); ++i) row[i] = scale * scores[first + i] + offsets[i];
    const double highest = std::ranges::max(row);
    double sum = 0;
    for (double& value : row) sum += value = std::exp(value - highest);
    for (double& value : row) value /= sum;
  }
  return all;
}

// The scale takes Newton steps, and each offset makes its class's expected count the true one.
Calibration calibrate(std::span<const float> scores, ByteView labels, bool fits_offsets) {
  const size_t classes = scores.size() / labels.size();
  // A little doubt of each label keeps the scale finite when all examples are right (Platt, 1999).
  const double doubt = 1.0 / static_cast<double>(labels.size() + 2);
  Calibration fit{1, std::vector<double>(classes)};
  for (int round = 0; round < kMostRounds; ++round) {
    const std::vector<double> chances = fit.probabilities(scores);
    std::vector<double> expected(classes), actual(classes);
    double slope = 0, curvature = 0;
    for (size_t i = 0; i < labels.size(); ++i) {
      double mean = 0, square = 0;
      for (size_t c = 0; c < classes; ++c) {
        const double score = scores[i * classes + c], chance = chances[i * classes + c];
        const double truth = doubt / classes + (c == labels[i] ? 1 - doubt : 0);
        slope += (truth - chance) * score;
        mean += chance * score;
        square += chance * score * score;
        expected[c] += chance;
        actual[c] += truth;
      }
      curvature += square - mean * mean;
    }
    const double growth = 1 + slope / std::max(curvature, 1e-12) / fit.scale;
    if (!std::isfinite(growth)) break;
    double change = std::abs(growth - 1);
    fit.scale = std::clamp(fit.scale * std::clamp(growth, 0.5, 2.0), kLeastScale, kMostScale);
    for (size_t c = 0; c < classes && fits_offsets; ++c) {
      const double shift = std::clamp(std::log(actual[c] / expected[c]), -2.0, 2.0);
      fit.offsets[c] += shift;
      change = std::max(change, std::abs(shift));
    }
    if (change < kTolerance) break;
  }
  return fit;
}

}  // namespace ratoon
