#include "ratoon/network/rounding.h"

#include <algorithm>
#include <bit>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "ratoon/network/rounding.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace ratoon::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

using DF = hn::ScalableTag<float>;
using Floats = hn::Vec<DF>;

// Past the end there are zeros, which change none of the figures below.
HWY_INLINE Floats load_padded(std::span<const float> weights, size_t at) {
  if (at + hn::Lanes(DF()) <= weights.size()) return hn::LoadU(DF(), &weights[at]);
  HWY_ALIGN float lanes[hn::MaxLanes(DF())] = {};
  std::copy(weights.begin() + at, weights.end(), lanes);
  return hn::Load(DF(), lanes);
}

struct Sizes {
  float count, sum, largest;
};

// Of the weights whose size is above `threshold`.
Sizes measure(std::span<const float> weights, float threshold) {
  const DF d;
  Floats count = hn::Zero(d), sum = hn::Zero(d), largest = hn::Zero(d);
  for (size_t at = 0; at < weights.size(); at += hn::Lanes(d)) {
    const Floats size = hn::Abs(load_padded(weights, at));
    const auto counts = size > hn::Set(d, threshold);
    count += hn::IfThenElseZero(counts, hn::Set(d, 1));
    sum += hn::IfThenElseZero(counts, size);
    largest = hn::Max(largest, size);
  }
  return {hn::GetLane(hn::SumOfLanes(d, count)), hn::GetLane(hn::SumOfLanes(d, sum)),
          hn::GetLane(hn::MaxOfLanes(d, largest))};
}

void round_layer(WeightType type, std::span<const float> weights, float* rounded) {
  constexpr float kTernaryThreshold = 0.7F, kLeastStep = 1e-30F;
  constexpr uint32_t kSpareDigits = 0xff;
  const DF d;
  const Sizes all = measure(weights, 0);
  const float threshold = kTernaryThreshold * all.sum / static_cast<float>(weights.size());
  float step = all.largest / largest_multiple(type);
  if (type == WeightType::kTernary) {
    const Sizes kept = measure(weights, threshold);
    step = kept.sum / std::max(kept.count, 1.0F);
  }
  step = std::bit_cast<float>(std::bit_cast<uint32_t>(std::max(step, kLeastStep)) & ~kSpareDigits);
  for (size_t at = 0; at < weights.size(); at += hn::Lanes(d)) {
    const Floats weight = load_padded(weights, at);
    const Floats multiple = type == WeightType::kInt8
                                ? hn::Round(weight * hn::Set(d, 1 / step))
                                : hn::IfThenElseZero(hn::Abs(weight) > hn::Set(d, threshold),
                                                     hn::CopySign(hn::Set(d, 1), weight));
    const Floats result = multiple * hn::Set(d, step);
    if (at + hn::Lanes(d) <= weights.size()) {
      hn::StoreU(result, d, rounded + at);
    } else {
      HWY_ALIGN float lanes[hn::MaxLanes(d)];
      hn::Store(result, d, lanes);
      std::copy_n(lanes, weights.size() - at, rounded + at);
    }
  }
}

}  // namespace ratoon::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ratoon {

HWY_EXPORT(round_layer);

void round_weights(const Network& network, WeightType type, std::span<const float> weights,
                   std::span<float> rounded) {
  for (const Layer& layer : network.layers()) {
    const size_t count = type == WeightType::kFloat ? 0 : layer.inputs * layer.outputs;
    if (count > 0) {
      HWY_DYNAMIC_DISPATCH(round_layer)
      (type, weights.subspan(layer.offset, count), &rounded[layer.offset]);
    }
    for (size_t at = layer.offset + count; at < layer.offset + layer.size(); ++at) {
      rounded[at] = weights[at];
    }
  }
}

}  // namespace ratoon
#endif
