#pragma once

// Every kernel is a function of two indices and nothing else, so a plain loop can stand in for the
// GPU in tests. Pointers are to the device's memory.
//
// A layer's values have a row of `lanes` examples for each unit, and one such sheet for each member
// of the population, `stride` apart.

#include <numbers>
#include <variant>

#include "ratoon/base/one_lane.h"
#include "ratoon/network/fitness.h"
#include "ratoon/network/units.h"
#include "ratoon/search/adam.h"
#include "ratoon/search/breeding.h"

namespace ratoon::kernel {

namespace hn = one_lane;
#define RATOON_FORMULA RATOON_ANY_DEVICE
#include "ratoon/base/noise_formulas-inl.h"
#include "ratoon/network/unit_formulas-inl.h"
#include "ratoon/search/adam_formulas-inl.h"
#undef RATOON_FORMULA

// Where memory is the limit, an item reads this many values before it writes any.
inline constexpr size_t kHelping = 8;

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

struct LoadInputs {
  const uint8_t *data, *zeros;
  const uint32_t* chosen;
  size_t width, examples, lanes;
  float scale;
  float* inputs;

  RATOON_ANY_DEVICE void operator()(size_t lane, size_t input) const {
    const int level = lane < examples ? data[chosen[lane] * width + input] - zeros[input] : 0;
    inputs[input * lanes + lane] = static_cast<float>(level) * scale;
  }
};

// The nudges that Pass::probe gives one layer. Members 2k and 2k + 1 are a pair, and any further
// member gets none.
struct Nudges {
  const uint64_t* keys = nullptr;  // For each block of examples, each pair's.
  size_t pairs = 0, first_word = 0;
  float sigma = 0;

  RATOON_ANY_DEVICE uint32_t signs(size_t pair, size_t unit, size_t lane) const {
    return hash(keys[lane / kBlockExamples * pairs + pair],
                first_word + unit / Nudge::kUnitsPerWord * kBlockExamples + lane % kBlockExamples);
  }
};

// The second index counts helpings of units within members.
struct Activate {
  const float* sums;
  size_t sums_stride;
  float* outputs;
  size_t stride, units, lanes;
  Activation kind;
  Nudges nudges;

  RATOON_ANY_DEVICE uint32_t helpings() const { return (units + kHelping - 1) / kHelping; }

  RATOON_ANY_DEVICE void operator()(size_t lane, uint32_t item) const {
    const size_t member = item / helpings(), first = item % helpings() * kHelping,
                 pair = member / 2;
    const bool is_nudged = pair < nudges.pairs;
    const uint32_t signs = is_nudged ? nudges.signs(pair, first, lane) : 0;
    const float size = !is_nudged ? 0 : member % 2 == 0 ? nudges.sigma : -nudges.sigma;
    float values[kHelping];
    for (size_t i = 0; i < kHelping; ++i) {
      values[i] = first + i < units ? sums[member * sums_stride + (first + i) * lanes + lane] : 0;
    }
    for (size_t i = 0; i < kHelping; ++i) {
      if (first + i >= units) continue;
      outputs[member * stride + (first + i) * lanes + lane] =
          activation(kind, values[i] + with_sign(size, signs, first + i));
    }
  }
};

// As Pass::judge. Spare lanes have no loss.
struct Judge {
  const float* scores;
  size_t stride, outputs, examples, lanes;
  const int32_t* labels;
  Fitness fitness;
  bool is_regression;
  float* losses;
  int32_t* picks;

  RATOON_ANY_DEVICE void operator()(size_t lane, size_t member) const {
    const ClassScores classes{scores + member * stride + lane, lanes, outputs};
    const size_t at = member * lanes + lane;
    if (lane >= examples) {
      losses[at] = 0;
    } else if (is_regression) {
      const float error = *classes.values - hn::BitCast(DF(), labels[lane]);
      losses[at] = error * error / 2;
    } else if (fitness == Fitness::kCrossEntropy) {
      float highest = 0, total = 0;
      losses[at] = classes.cross_entropy(static_cast<float>(labels[lane]), highest, total);
    } else {
      losses[at] = classes.error(labels[lane], picks[at] = classes.pick());
    }
  }
};

// Estimates the slope of an example's loss by a unit's sum, from the losses of the nudged pairs.
struct Credit {
  const float* losses;
  size_t lanes;
  Nudges nudges;
  float* slopes;

  RATOON_ANY_DEVICE void operator()(size_t lane, size_t unit) const {
    float slope = 0;
    for (size_t pair = 0; pair < nudges.pairs; ++pair) {
      const float gain = losses[2 * pair * lanes + lane] - losses[(2 * pair + 1) * lanes + lane];
      if (gain - gain != 0) continue;  // NOLINT(misc-redundant-expression): it is not finite.
      slope += with_sign(gain, nudges.signs(pair, unit, lane), unit);
    }
    slopes[unit * lanes + lane] = slope / (nudges.sigma * static_cast<float>(2 * nudges.pairs));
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

// What breed() would do for one child. Without parents it is in place already.
struct Birth {
  uint64_t crossing_key, gap_key, step_key;
  uint32_t first_parent, parents;
  float intensity;
  bool mutates;
};

// An item takes a helping of genes, `width` apart.
struct Cross {
  const Birth* births;
  const uint32_t* parents;
  const float* elders;
  float* children;
  size_t genes, stride, width;

  RATOON_ANY_DEVICE void operator()(size_t first, size_t child) const {
    const Birth birth = births[child];
    if (birth.parents == 0) return;
    float values[kHelping];
    for (size_t i = 0, gene = first; i < kHelping; ++i, gene += width) {
      const uint32_t choice = birth.parents == 2
                                  ? hash(birth.crossing_key, gene / 32) >> (gene % 32) & 1
                                  : static_cast<uint32_t>(uniform(hash(birth.crossing_key, gene)) *
                                                          static_cast<float>(birth.parents));
      values[i] = gene < genes ? elders[parents[birth.first_parent + choice] * stride + gene] : 0;
    }
    for (size_t i = 0, gene = first; i < kHelping; ++i, gene += width) {
      if (gene < genes) children[child * stride + gene] = values[i];
    }
  }
};

struct Mutate {
  const Birth* births;
  Noise::Law law;
  float mean_gap;
  float* children;
  size_t genes, stride;

  RATOON_ANY_DEVICE void operator()(size_t child, size_t segment) const {
    const Birth birth = births[child];
    size_t gene = segment * kMutationSegment;
    const size_t end = gene + kMutationSegment < genes ? gene + kMutationSegment : genes;
    for (size_t draw = first_draw_of_segment(gene); birth.mutates; ++draw, ++gene) {
      gene += mutation_gap(draw_vector(birth.gap_key, Noise::Law::kExponential, draw), mean_gap);
      if (gene >= end) return;
      children[child * stride + gene] += birth.intensity * draw_vector(birth.step_key, law, draw);
    }
  }
};

using Any = std::variant<Fill, Sample, Sum, LoadInputs, Activate, Judge, Credit, Perturb, Weigh,
                         Descend, Cross, Mutate>;

}  // namespace ratoon::kernel
