#pragma once

#include "ratoon/base/noise.h"

namespace ratoon {

// Each gene, with the chance `rate`, gets `intensity` times a draw from `law` added to it.
struct Mutation {
  Noise::Law law = Noise::Law::kGaussian;
  double rate = 0;
  double intensity = 0;
  std::span<const uint8_t> is_integer;  // Such a gene moves by a whole step. May be empty.
};

// Uniform crossover and mutation in one pass over memory. Each gene of the child comes from one of
// the parents, of which there is at least one. A single parent may be the child itself.
void breed(std::span<const float* const> parents, const Mutation& mutation, Random& random,
           std::span<float> child);
void breed(std::span<const double* const> parents, const Mutation& mutation, Random& random,
           std::span<double> child);

}  // namespace ratoon
