// What happens at a unit, for the examples in one vector. Include it within a namespace that has
// `hn`, with RATOON_FORMULA defined. See base/one_lane.h.

using DU = hn::ScalableTag<uint32_t>;
using DI = hn::ScalableTag<int32_t>;
using DF = hn::ScalableTag<float>;
using Floats = hn::Vec<DF>;

RATOON_FORMULA Floats splat(float value) { return hn::Set(DF(), value); }

// Kept from overflowing, and from results so small that they would be subnormal and slow.
RATOON_FORMULA Floats bounded_exp(Floats x) {
  return hn::Exp(DF(), hn::Min(hn::Max(x, splat(-40)), splat(40)));
}

// `value` with its sign flipped where the unit was nudged down. `signs` is the unit's word.
RATOON_FORMULA Floats with_sign(Floats value, hn::Vec<DU> signs, size_t unit) {
  const auto sign = hn::ShiftLeftSame(signs, unit % Nudge::kUnitsPerWord) & hn::Set(DU(), 1U << 31);
  return hn::BitCast(DF(), hn::BitCast(DU(), value) ^ sign);
}

RATOON_FORMULA Floats activation(Activation kind, Floats sum) {
  const Floats zero = splat(0), one = splat(1);
  switch (kind) {
    case Activation::kRelu: return hn::IfThenElse(sum < zero, zero, sum);
    case Activation::kTanh: return splat(2) / (one + bounded_exp(sum * splat(-2))) - one;
    case Activation::kSigmoid: return one / (one + bounded_exp(zero - sum));
    case Activation::kStep: return hn::IfThenElse(sum > zero, one, zero);
    case Activation::kSign: return hn::IfThenElse(sum > zero, one, splat(-1));
    case Activation::kNone: break;
  }
  return sum;
}

// The last layer's outputs, each `stride` after the one before. A single output stands for two
// classes, of which the first always scores 0.
struct ClassScores {
  const float* values;
  size_t stride, outputs;

  RATOON_FORMULA size_t first_with_unit() const { return outputs == 1 ? 1 : 0; }
  RATOON_FORMULA size_t count() const { return outputs + first_with_unit(); }
  RATOON_FORMULA Floats operator[](size_t index) const {
    return index < first_with_unit()
               ? splat(0)
               : hn::Load(DF(), values + (index - first_with_unit()) * stride);
  }

  // 0, or NaN if any score is not finite.
  RATOON_FORMULA Floats fault() const {
    Floats sum = splat(0);
    for (size_t i = 0; i < count(); ++i) sum = hn::MulAdd((*this)[i], splat(0), sum);
    return sum;
  }

  RATOON_FORMULA hn::Vec<DI> pick() const {
    Floats highest = (*this)[0];
    auto best = hn::Set(DI(), 0);
    for (size_t i = 1; i < count(); ++i) {
      const auto is_higher = (*this)[i] > highest;
      highest = hn::IfThenElse(is_higher, (*this)[i], highest);
      best = hn::IfThenElse(hn::RebindMask(DI(), is_higher), hn::Set(DI(), i), best);
    }
    return best;
  }

  RATOON_FORMULA Floats error(hn::Vec<DI> label, hn::Vec<DI> picked) const {
    return hn::IfThenElse(hn::RebindMask(DF(), label == picked), splat(0), splat(1)) + fault();
  }

  // A class's probability is bounded_exp(score - highest) / total.
  RATOON_FORMULA Floats cross_entropy(Floats label, Floats& highest, Floats& total) const {
    Floats right = highest = (*this)[0];
    for (size_t i = 1; i < count(); ++i) {
      highest = hn::Max(highest, (*this)[i]);
      right = hn::IfThenElse(label == splat(i), (*this)[i], right);
    }
    total = splat(0);
    for (size_t i = 0; i < count(); ++i) total += bounded_exp((*this)[i] - highest);
    return hn::Log(DF(), total) + (highest - right) + fault();
  }
};
