#pragma once

#include <array>
#include <span>
#include <vector>

#include "ratoon/base/parallel.h"
#include "ratoon/base/random.h"
#include "ratoon/base/state.h"

namespace ratoon {

enum class Measure {
  kEuclidean,  // The mean distance between two members.
  kCosine,     // The mean of 1 minus the cosine of their angle.
  kDeviation,  // The mean standard deviation of a gene.
  kVariance,   // The mean variance of a gene.
  kJoint,      // The mean of their angle over pi and of ||a| - |b|| / (|a| + |b|), from 0 to 1.
};
inline constexpr size_t kMeasureCount = 5;

// The measures are exact if `partners` covers the population and `genes` the genome.
struct DiversitySample {
  size_t partners = 4;  // Each member is paired with this many others, and they with it.
  size_t genes = 2048;
};

// Each member's own contribution to every measure. A population's figure is their mean.
class Diversity {
 public:
  Diversity() = default;
  // There are at least two members, each of `dimensions` genes.
  template <class Real>
  Diversity(std::span<const Real* const> members, size_t dimensions, DiversitySample sample,
            Random& random, Workers& workers);

  std::span<const double> contributions(Measure measure) const {
    return contributions_[static_cast<size_t>(measure)];
  }
  // NaN if nothing was measured.
  double overall(Measure measure) const;

  // For when the genes that it was given were themselves a sample.
  void stretch_distances(double factor) {
    for (double& distance : contributions_[static_cast<size_t>(Measure::kEuclidean)])
      distance *= factor;
  }

  // About how many bytes measuring takes.
  static double memory(size_t population, size_t dimensions, DiversitySample sample);

  void transfer(State& state) { state.same_size(contributions_); }

 private:
  std::array<std::vector<double>, kMeasureCount> contributions_;
};

}  // namespace ratoon
