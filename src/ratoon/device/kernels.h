#pragma once

// Every kernel is a function of two indices and nothing else, so a plain loop can stand in for the
// GPU in tests. Pointers are to the device's memory.

#include <variant>

#include "ratoon/device/breeding_kernels.h"
#include "ratoon/device/pass_kernels.h"

namespace ratoon::kernel {

struct Fill {
  float* values;
  size_t stride;
  float value;

  RATOON_ANY_DEVICE void operator()(size_t at, size_t row) const {
    values[row * stride + at] = value;
  }
};

// Picks columns of a matrix, evenly spaced from `shift` on.
struct Sample {
  const float* from;
  size_t stride, columns, samples, shift;
  float* to;

  RATOON_ANY_DEVICE void operator()(size_t at, size_t row) const {
    to[row * samples + at] = from[row * stride + (at * columns + shift) / samples];
  }
};

// Sums `count` values that lie `step` apart, and scales the sum.
struct Sum {
  const float* from;
  size_t row_stride, count, step;
  float scale;
  float* to;
  size_t to_stride;

  RATOON_ANY_DEVICE void operator()(size_t at, size_t row) const {
    double sum = 0;
    for (size_t i = 0; i < count; ++i) sum += from[row * row_stride + i * step + at];
    to[row * to_stride + at] = static_cast<float>(sum) * scale;
  }
};

// Writes both members of a mirrored pair.
struct Perturb {
  const float* centre;
  const uint64_t* keys;
  float sigma;
  float* members;
  size_t stride;

  RATOON_ANY_DEVICE void operator()(size_t gene, size_t pair) const {
    const float step = sigma * draw_vector(keys[pair], Noise::Law::kGaussian, gene);
    members[2 * pair * stride + gene] = centre[gene] + step;
    members[(2 * pair + 1) * stride + gene] = centre[gene] - step;
  }
};

// Sums the pairs' noise, each by its weight.
struct Weigh {
  const uint64_t* keys;
  const float* weights;
  size_t pairs;
  float* gradient;

  RATOON_ANY_DEVICE void operator()(size_t gene, size_t /*row*/) const {
    float sum = 0;
    for (size_t pair = 0; pair < pairs; ++pair)
      sum += weights[pair] * draw_vector(keys[pair], Noise::Law::kGaussian, gene);
    gradient[gene] = sum;
  }
};

struct Descend {
  AdamPace pace;
  const float* gradient;
  float *means, *squares, *variables;

  RATOON_ANY_DEVICE void operator()(size_t at, size_t /*row*/) const {
    adam_step(DF(), pace, gradient[at], means[at], squares[at], variables[at]);
  }
};

using Any = std::variant<Fill, Sample, Sum, LoadInputs, CopyFirstLayers, Activate, ActivateFirst,
                         Judge, FinishPass<1>, FinishPass<4>, FinishPass<10>, FinishPass<16>,
                         Credit, Perturb, Weigh, Descend, PlaceMutations, DrawSteps, Breed>;

}  // namespace ratoon::kernel
