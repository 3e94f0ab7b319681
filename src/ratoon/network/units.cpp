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

using DF = hn::ScalableTag<float>;
using DI = hn::RebindToSigned<DF>;
using DU = hn::RebindToUnsigned<DF>;
using Floats = hn::Vec<DF>;

constexpr size_t kStep = hn::MaxLanes(DF());

HWY_INLINE Floats splat(float value) { return hn::Set(DF(), value); }
HWY_INLINE Floats load(const float* values, size_t unit, size_t lane) {
  return hn::Load(DF(), values + unit * kBlockExamples + lane);
}
HWY_INLINE void store(Floats vector, float* values, size_t unit, size_t lane) {
  hn::Store(vector, DF(), values + unit * kBlockExamples + lane);
}

// Kept from overflowing, and from results so small that they would be subnormal and slow.
HWY_INLINE Floats bounded_exp(Floats x) {
  return hn::Exp(DF(), hn::Min(hn::Max(x, splat(-40)), splat(40)));
}

// `value` with its sign flipped where the unit was nudged down.
HWY_INLINE Floats with_signs(Floats value, Nudge nudge, size_t unit, size_t lane) {
  const auto word =
      hn::Load(DU(), nudge.signs + unit / Nudge::kUnitsPerWord * kBlockExamples + lane);
  const auto bits = hn::ShiftLeftSame(word, unit % Nudge::kUnitsPerWord);
  return value ^ (hn::BitCast(DF(), bits) & hn::SignBit(DF()));
}

template <Activation kKind>
HWY_INLINE Floats activation(Floats sum) {
  const Floats zero = splat(0), one = splat(1);
  switch (kKind) {
    case Activation::kRelu: return hn::IfThenZeroElse(sum < zero, sum);
    case Activation::kTanh: return splat(2) / (one + bounded_exp(sum * splat(-2))) - one;
    case Activation::kSigmoid: return one / (one + bounded_exp(hn::Neg(sum)));
    case Activation::kStep: return hn::IfThenElseZero(sum > zero, one);
    case Activation::kSign: return hn::IfThenElse(sum > zero, one, splat(-1));
    case Activation::kNone: break;
  }
  return sum;
}

template <Activation kKind>
void activate_as(size_t units, const float* sums, Nudge nudge, float* outputs) {
  for (size_t unit = 0; unit < units; ++unit) {
    for (size_t lane = 0; lane < kBlockExamples; lane += kStep) {
      Floats sum = load(sums, unit, lane);
      if (nudge.signs != nullptr) sum += with_signs(splat(nudge.size), nudge, unit, lane);
      store(activation<kKind>(sum), outputs, unit, lane);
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

// A single output stands for two classes, of which the first always scores 0.
class ClassScores {
 public:
  ClassScores(const Layer& last, const float* values, size_t lane)
      : values_(values), lane_(lane), hidden_(last.outputs == 1), count_(last.outputs + hidden_) {}

  size_t count() const { return count_; }
  bool has_unit(size_t index) const { return index >= hidden_; }
  size_t unit(size_t index) const { return index - hidden_; }
  Floats operator[](size_t index) const {
    return has_unit(index) ? load(values_, unit(index), lane_) : splat(0);
  }
  // 0, or NaN if any score is not finite.
  Floats fault() const {
    Floats sum = splat(0);
    for (size_t i = 0; i < count_; ++i) sum = hn::MulAdd((*this)[i], splat(0), sum);
    return sum;
  }

 private:
  const float* values_;
  size_t lane_, hidden_, count_;
};

void pick_block(const Layer& last, const float* values, int32_t* picks) {
  for (size_t lane = 0; lane < kBlockExamples; lane += kStep) {
    const ClassScores scores(last, values, lane);
    Floats highest = scores[0];
    auto pick = hn::Zero(DI());
    for (size_t i = 1; i < scores.count(); ++i) {
      const auto is_higher = scores[i] > highest;
      highest = hn::IfThenElse(is_higher, scores[i], highest);
      pick = hn::IfThenElse(hn::RebindMask(DI(), is_higher), hn::Set(DI(), i), pick);
    }
    hn::Store(pick, DI(), picks + lane);
  }
}

void cross_entropy_block(const Layer& last, const float* values, const int32_t* labels,
                         float* losses, float* slopes) {
  for (size_t lane = 0; lane < kBlockExamples; lane += kStep) {
    const ClassScores scores(last, values, lane);
    const Floats label = hn::ConvertTo(DF(), hn::Load(DI(), labels + lane));
    Floats highest = scores[0], right = scores[0], total = splat(0);
    for (size_t i = 1; i < scores.count(); ++i) {
      highest = hn::Max(highest, scores[i]);
      right = hn::IfThenElse(label == splat(i), scores[i], right);
    }
    for (size_t i = 0; i < scores.count(); ++i) total += bounded_exp(scores[i] - highest);
    store(hn::Log(DF(), total) + (highest - right) + scores.fault(), losses, 0, lane);
    for (size_t i = 0; slopes != nullptr && i < scores.count(); ++i) {
      if (!scores.has_unit(i)) continue;
      const Floats wanted = hn::IfThenElseZero(label == splat(i), splat(1));
      store(bounded_exp(scores[i] - highest) / total - wanted, slopes, scores.unit(i), lane);
    }
  }
}

void count_block_errors(const Layer& last, const float* values, const int32_t* labels,
                        const int32_t* picks, float* losses) {
  for (size_t lane = 0; lane < kBlockExamples; lane += kStep) {
    const auto is_right = hn::Load(DI(), labels + lane) == hn::Load(DI(), picks + lane);
    const Floats error = hn::IfThenZeroElse(hn::RebindMask(DF(), is_right), splat(1));
    store(error + ClassScores(last, values, lane).fault(), losses, 0, lane);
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
