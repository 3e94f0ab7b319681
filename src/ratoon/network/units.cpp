#include "ratoon/network/units.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "ratoon/network/units.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>
// Must follow highway.h.
#include <hwy/contrib/math/math-inl.h>

HWY_BEFORE_NAMESPACE();
namespace ratoon::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

#undef RATOON_FORMULA
#define RATOON_FORMULA HWY_INLINE
#include "ratoon/network/unit_formulas-inl.h"

constexpr size_t kStep = hn::MaxLanes(DF());

HWY_INLINE Floats load(const float* values, size_t unit, size_t lane) {
  return hn::Load(DF(), values + unit * kBlockExamples + lane);
}
HWY_INLINE void store(Floats vector, float* values, size_t unit, size_t lane) {
  hn::Store(vector, DF(), values + unit * kBlockExamples + lane);
}

HWY_INLINE Floats with_signs(Floats value, Nudge nudge, size_t unit, size_t lane) {
  return with_sign(
      value, hn::Load(DU(), nudge.signs + unit / Nudge::kUnitsPerWord * kBlockExamples + lane),
      unit);
}

template <Activation kKind>
void activate_as(size_t units, const float* sums, Nudge nudge, float* outputs) {
  for (size_t unit = 0; unit < units; ++unit) {
    for (size_t lane = 0; lane < kBlockExamples; lane += kStep) {
      Floats sum = load(sums, unit, lane);
      if (nudge.signs != nullptr) sum += with_signs(splat(nudge.size), nudge, unit, lane);
      store(activation(kKind, sum), outputs, unit, lane);
    }
  }
}

void activate_units(const Layer& layer, const float* sums, Nudge nudge, float* outputs) {
  using enum Activation;
  static constexpr std::array kKernels = {activate_as<kRelu>,    activate_as<kTanh>,
                                          activate_as<kSigmoid>, activate_as<kStep>,
                                          activate_as<kSign>,    activate_as<kNone>};
  kKernels[static_cast<size_t>(layer.activation)](layer.outputs, sums, nudge, outputs);
}

void credit_units(const Layer& layer, const float* gains, Nudge nudge, float* slopes) {
  for (size_t unit = 0, units = layer.outputs; unit < units; ++unit) {
    for (size_t lane = 0; lane < kBlockExamples; lane += kStep) {
      const Floats credit = with_signs(load(gains, 0, lane), nudge, unit, lane);
      store(hn::MulAdd(credit, splat(nudge.size), load(slopes, unit, lane)), slopes, unit, lane);
    }
  }
}

void derive_units(const Layer& layer, const float* outputs, float* slopes) {
  const Floats zero = splat(0), one = splat(1);
  for (size_t at = 0; at < layer.outputs * kBlockExamples; at += kStep) {
    const Floats y = load(outputs, 0, at);
    Floats derivative = zero;
    if (layer.activation == Activation::kRelu) derivative = hn::IfThenElseZero(y > zero, one);
    if (layer.activation == Activation::kTanh) derivative = one - y * y;
    if (layer.activation == Activation::kSigmoid) derivative = y * (one - y);
    store(load(slopes, 0, at) * derivative, slopes, 0, at);
  }
}

void pick_block(const Layer& last, const float* values, int32_t* picks) {
  for (size_t lane = 0; lane < kBlockExamples; lane += kStep) {
    hn::Store(ClassScores{values + lane, kBlockExamples, last.outputs}.pick(), DI(), picks + lane);
  }
}

void cross_entropy_block(const Layer& last, const float* values, const int32_t* labels,
                         float* losses, float* slopes) {
  for (size_t lane = 0; lane < kBlockExamples; lane += kStep) {
    const ClassScores scores{values + lane, kBlockExamples, last.outputs};
    const Floats label = hn::ConvertTo(DF(), hn::Load(DI(), labels + lane));
    Floats highest, total;
    store(scores.cross_entropy(label, highest, total), losses, 0, lane);
    for (size_t unit = 0; slopes != nullptr && unit < last.outputs; ++unit) {
      const size_t index = unit + scores.first_with_unit();
      const Floats wanted = hn::IfThenElseZero(label == splat(index), splat(1));
      store(bounded_exp(scores[index] - highest) / total - wanted, slopes, unit, lane);
    }
  }
}

void count_block_errors(const Layer& last, const float* values, const int32_t* labels,
                        const int32_t* picks, float* losses) {
  for (size_t lane = 0; lane < kBlockExamples; lane += kStep) {
    const ClassScores scores{values + lane, kBlockExamples, last.outputs};
    store(scores.error(hn::Load(DI(), labels + lane), hn::Load(DI(), picks + lane)), losses, 0,
          lane);
  }
}

}  // namespace ratoon::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ratoon {

HWY_EXPORT(activate_units);
HWY_EXPORT(credit_units);
HWY_EXPORT(derive_units);
HWY_EXPORT(pick_block);
HWY_EXPORT(cross_entropy_block);
HWY_EXPORT(count_block_errors);

void activate(const Layer& layer, const float* sums, Nudge nudge, float* outputs) {
  HWY_DYNAMIC_DISPATCH(activate_units)(layer, sums, nudge, outputs);
}

void credit_nudge(const Layer& layer, const float* gains, Nudge nudge, float* slopes) {
  HWY_DYNAMIC_DISPATCH(credit_units)(layer, gains, nudge, slopes);
}

void apply_derivative(const Layer& layer, const float* outputs, float* slopes) {
  HWY_DYNAMIC_DISPATCH(derive_units)(layer, outputs, slopes);
}

void pick_classes(const Layer& last, const float* scores, int32_t* picks) {
  HWY_DYNAMIC_DISPATCH(pick_block)(last, scores, picks);
}

void cross_entropy(const Layer& last, const float* scores, const int32_t* labels, float* losses,
                   float* slopes) {
  HWY_DYNAMIC_DISPATCH(cross_entropy_block)(last, scores, labels, losses, slopes);
}

void count_errors(const Layer& last, const float* scores, const int32_t* labels,
                  const int32_t* picks, float* losses) {
  HWY_DYNAMIC_DISPATCH(count_block_errors)(last, scores, labels, picks, losses);
}

}  // namespace ratoon
#endif
