#pragma once

#include <algorithm>
#include <cmath>

#include "ratoon/base/noise.h"

namespace ratoon {

// Each gene, with the chance `rate`, gets `intensity` times a draw from `law` added to it.
struct Mutation {
  Noise::Law law = Noise::Law::kGaussian;
  double rate = 0;
  double intensity = 0;
  std::span<const uint8_t> is_integer;  // Such a gene moves by a whole step. May be empty.
  std::span<const double> shares{};     // Of the intensity, for each gene. May be empty.

  float mean_gap() const { return static_cast<float>(std::min(-1 / std::log1p(-rate), 1e30)); }
};

struct BreedingNoise {
  explicit BreedingNoise(Random& random) : crossing(random), gaps(random), steps(random) {}

  Noise crossing, gaps, steps;
};

// Mutation jumps from one mutated gene to the next, so the genes between them cost nothing. It
// starts afresh in each segment of the genome, so a GPU can take them all at once.
inline constexpr size_t kMutationSegment = 4096;
constexpr size_t first_draw_of_segment(size_t first_gene) { return 2 * first_gene; }
// The whole part of an exponential number is a geometric one.
constexpr uint32_t mutation_gap(float exponential, float mean_gap) {
  const float gap = exponential * mean_gap;
  return static_cast<int32_t>(gap < 0x1p30F ? gap : 0x1p30F);
}

// Uniform crossover and mutation in one pass over memory. Each gene of the child comes from one of
// the parents, of which there is at least one. A single parent may be the child itself.
void breed(std::span<const float* const> parents, const Mutation& mutation, Random& random,
           std::span<float> child);
void breed(std::span<const double* const> parents, const Mutation& mutation, Random& random,
           std::span<double> child);

}  // namespace ratoon
