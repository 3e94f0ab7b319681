#pragma once

// The kernels of a population's pass. A layer's values have a row of `lanes` examples for each
// unit, and one such sheet for each member of the population, `stride` apart.

#include "ratoon/device/kernel_types.h"

namespace ratoon::kernel {

// Half precision holds an input's level exactly, so `levels` go without the scale.
struct LoadInputs {
  const uint8_t *data, *zeros;
  const uint32_t* chosen;
  size_t width, examples, lanes;
  float scale;
  float* inputs;
  Half* levels;

  RATOON_ANY_DEVICE void operator()(size_t lane, size_t input) const {
    const auto level =
        static_cast<float>(lane < examples ? data[chosen[lane] * width + input] - zeros[input] : 0);
    inputs[input * lanes + lane] = level * scale;
    levels[input * lanes + lane] = Half(level);
  }
};

struct CopyFirstLayers {
  const float* members;
  size_t stride;
  FirstLayers copy;

  RATOON_ANY_DEVICE void operator()(size_t quad, size_t member) const {
    copy.store(member, quad * kQuad, Quad<float>::load(members + member * stride + quad * kQuad));
  }
};

// The nudges that NodePerturbation gives one layer. Members 2k and 2k + 1 are a pair, and any
// further member gets none.
struct Nudges {
  const uint64_t* keys = nullptr;  // For each block of examples, each pair's.
  size_t pairs = 0, first_word = 0;
  float sigma = 0;

  RATOON_ANY_DEVICE uint32_t signs(size_t pair, size_t unit, size_t lane) const {
    return hash(keys[lane / kBlockExamples * pairs + pair],
                first_word + unit / Nudge::kUnitsPerWord * kBlockExamples + lane % kBlockExamples);
  }
};

// The second index counts chunks of units within members.
struct Activate {
  const float* sums;
  size_t sums_stride;
  float* outputs;
  size_t stride, units, lanes;
  Activation kind;
  Nudges nudges;

  RATOON_ANY_DEVICE uint32_t chunks() const { return (units + kChunk - 1) / kChunk; }

  RATOON_ANY_DEVICE void operator()(size_t lane, uint32_t item) const {
    const size_t member = item / chunks(), first = item % chunks() * kChunk, pair = member / 2;
    const bool is_nudged = pair < nudges.pairs;
    const uint32_t signs = is_nudged ? nudges.signs(pair, first, lane) : 0;
    const float size = !is_nudged ? 0 : member % 2 == 0 ? nudges.sigma : -nudges.sigma;
    float values[kChunk];
    for (size_t i = 0; i < kChunk; ++i) {
      values[i] = first + i < units ? sums[member * sums_stride + (first + i) * lanes + lane] : 0;
    }
    for (size_t i = 0; i < kChunk; ++i) {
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
    losses[member * lanes + lane] =
        loss({scores + member * stride + lane, lanes, outputs}, lane, member);
  }

  RATOON_ANY_DEVICE float loss(const ClassScores& classes, size_t lane, size_t member) const {
    if (lane >= examples) return 0;
    if (is_regression) {
      const float error = *classes.values - hn::BitCast(DF(), labels[lane]);
      return error * error / 2;
    }
    float highest = 0, total = 0;
    return fitness == Fitness::kCrossEntropy
               ? classes.cross_entropy(static_cast<float>(labels[lane]), highest, total)
               : classes.error(labels[lane], picks[member * lanes + lane] = classes.pick());
  }
};

// The product of the inputs and FirstLayers, which still lacks the biases.
struct FirstSums {
  const Half* sums;
  const float* biases;  // The first member's. The next layer's weights follow them.
  size_t member_stride;
  uint32_t units, lanes;
  Activation kind;

  RATOON_ANY_DEVICE Quad<Half> load(size_t member, uint32_t unit, size_t quad) const {
    return Quad<Half>::load(sums + (member * units + unit) * lanes + quad * kQuad);
  }

  // A sum that has overflowed gives NaN, whatever the activation.
  RATOON_ANY_DEVICE Quad<float> outputs(Activation as, size_t member, uint32_t unit,
                                        const Quad<Half>& halves) const {
    const float bias = biases[member * member_stride + unit];
    Quad<float> result;
    for (uint32_t i = 0; i < kQuad; ++i) {
      const float sum = static_cast<float>(halves.values[i]) + bias;
      result.values[i] = hn::MulAdd(sum, 0, activation(as, sum));
    }
    return result;
  }
};

// The second index counts units within members.
struct ActivateFirst {
  FirstSums first;
  float* outputs;
  size_t stride;

  RATOON_ANY_DEVICE void operator()(size_t quad, size_t item) const {
    const size_t member = item / first.units, unit = item % first.units;
    first.outputs(first.kind, member, unit, first.load(member, unit, quad))
        .store(outputs + member * stride + unit * first.lanes + quad * kQuad);
  }
};

// The rest of a pass with one hidden layer, in registers: activation, the last layer and the loss.
// There are from kOutputs / 2 to kOutputs outputs. The spare ones borrow the weights that follow,
// which saves a test for each, and score too low to count.
template <uint32_t kOutputs>
struct FinishPass {
  static constexpr float kSpareScore = -1e30F;

  FirstSums first;
  Judge judge;

  RATOON_ANY_DEVICE void operator()(size_t quad, size_t member) const {
    const uint32_t outputs = judge.outputs;
    const float* weights = first.biases + member * first.member_stride + first.units;
    float scores[kQuad][kOutputs];
    RATOON_UNROLL
    for (uint32_t output = 0; output < kOutputs; ++output) {
      const float bias = output < outputs ? weights[first.units * outputs + output] : kSpareScore;
      for (auto& lane : scores) lane[output] = bias;
    }
    const auto add_unit = [&](Activation kind, uint32_t unit, const Quad<Half>& sums) {
      const Quad<float> hidden = first.outputs(kind, member, unit, sums);
      const float* row = weights + size_t{unit} * outputs;
      RATOON_UNROLL
      for (uint32_t output = 0; output < kOutputs; ++output) {
        for (uint32_t i = 0; i < kQuad; ++i) scores[i][output] += hidden.values[i] * row[output];
      }
    };
    // Choosing the activation for each value would cost as much as the product.
    uint32_t unit = 0;
    for (; first.kind == Activation::kRelu && unit + kChunk <= first.units; unit += kChunk) {
      Quad<Half> sums[kChunk];
      RATOON_UNROLL
      for (uint32_t i = 0; i < kChunk; ++i) sums[i] = first.load(member, unit + i, quad);
      RATOON_UNROLL
      for (uint32_t i = 0; i < kChunk; ++i) add_unit(Activation::kRelu, unit + i, sums[i]);
    }
    for (; unit < first.units; ++unit) add_unit(first.kind, unit, first.load(member, unit, quad));
    Quad<float> losses;
    RATOON_UNROLL
    for (uint32_t i = 0; i < kQuad; ++i)
      losses.values[i] = judge.loss({scores[i], 1, kOutputs}, quad * kQuad + i, member);
    losses.store(judge.losses + member * judge.lanes + quad * kQuad);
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

}  // namespace ratoon::kernel
