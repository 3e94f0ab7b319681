#include "ratoon/learn/program/rules/rule_kernels.h"

#include <cmath>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "ratoon/learn/program/rules/rule_kernels.cpp"
// clang-format off
#include <hwy/foreach_target.h>
#include <hwy/highway.h>
#include <hwy/contrib/math/math-inl.h>
// clang-format on

HWY_BEFORE_NAMESPACE();
namespace ratoon::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

using RowBytes = hn::ScalableTag<uint8_t>;
using Floats = hn::ScalableTag<float>;

// Lower powers would be denormal, and slow.
constexpr float kLowestPower = -60;
// Rounding can put a probability just above 1.
constexpr float kLeastGrowth = 1e-7F;

HWY_INLINE hn::Mask<RowBytes> passing(std::span<const ByteTest> tests, size_t row) {
  const RowBytes d;
  auto excess = hn::Zero(d);
  for (const ByteTest& test : tests) {
    const auto above_lowest = hn::Load(d, test.column + row) - hn::Set(d, test.lowest);
    const auto span = hn::Set(d, static_cast<uint8_t>(test.highest - test.lowest));
    excess = hn::Or(excess, hn::SaturatedSub(above_lowest, span));
  }
  return excess == hn::Zero(d);
}

Cover sum_where_kernel(std::span<const ByteTest> tests, std::span<const int16_t> values) {
  const RowBytes d;
  const hn::Repartition<int8_t, RowBytes> d8;
  const hn::Repartition<int16_t, RowBytes> d16;
  const hn::Repartition<int32_t, RowBytes> d32;
  const hn::Rebind<int8_t, decltype(d16)> half;
  auto first = hn::Zero(d32), second = hn::Zero(d32);
  size_t rows = 0;
  for (size_t row = 0; row < values.size(); row += hn::Lanes(d)) {
    const auto passes = passing(tests, row);
    rows += hn::CountTrue(d, passes);
    const auto minus_ones = hn::BitCast(d8, hn::VecFromMask(d, passes));
    first = hn::ReorderWidenMulAccumulate(d32, hn::PromoteTo(d16, hn::LowerHalf(half, minus_ones)),
                                          hn::Load(d16, &values[row]), first, second);
    first =
        hn::ReorderWidenMulAccumulate(d32, hn::PromoteTo(d16, hn::UpperHalf(half, minus_ones)),
                                      hn::Load(d16, &values[row + hn::Lanes(d16)]), first, second);
  }
  return {-hn::GetLane(hn::SumOfLanes(d32, first + second)), rows};
}

void mark_where_kernel(std::span<const ByteTest> tests, std::span<uint8_t> marks) {
  const RowBytes d;
  for (size_t row = 0; row < marks.size(); row += hn::Lanes(d))
    hn::Store(hn::IfThenElseZero(passing(tests, row), hn::Set(d, 1)), d, &marks[row]);
}

HWY_INLINE hn::Vec<Floats> exp_of(hn::Vec<Floats> power) {
  return hn::Exp(Floats(), hn::Max(power, hn::Set(Floats(), kLowestPower)));
}

void find_partitions_kernel(std::span<const float> scores, std::span<float> partitions) {
  const Floats d;
  const size_t count = partitions.size();
  for (size_t i = 0; i < count; i += hn::Lanes(d)) {
    auto highest = hn::Load(d, &scores[i]);
    if (scores.size() == count) {
      hn::Store(highest * highest * hn::Set(d, 0.5F), d, &partitions[i]);
      continue;
    }
    for (size_t at = i; at < scores.size(); at += count)
      highest = hn::Max(highest, hn::Load(d, &scores[at]));
    auto sum = hn::Zero(d);
    for (size_t at = i; at < scores.size(); at += count)
      sum += exp_of(hn::Load(d, &scores[at]) - highest);
    hn::Store(highest + hn::Log(d, sum), d, &partitions[i]);
  }
}

double loss_change_kernel(const ScoreStep& step, std::span<float> partitions) {
  const Floats d;
  const auto everywhere = hn::Set(d, step.everywhere), inside = hn::Set(d, step.inside);
  const float factor = std::exp(step.everywhere);
  const auto rise = hn::Set(d, factor - 1);
  const auto further_rise = hn::Set(d, factor * (std::exp(step.inside) - 1));
  // As many sums as the widest vector has, so that every width adds in one order.
  constexpr size_t kSums = kRulePadding / sizeof(float);
  HWY_ALIGN float sums[kSums] = {};
  for (size_t i = 0; i < partitions.size(); i += hn::Lanes(d)) {
    const auto mask = hn::Load(d, step.mask + i), score = hn::Load(d, step.scores + i);
    const auto partition = hn::Load(d, step.partitions + i);
    const auto shift = hn::MulAdd(mask, inside, everywhere);
    auto change = shift * hn::MulAdd(shift, hn::Set(d, 0.5F), score);
    if (!step.is_regression) {
      const auto growth = hn::MulAdd(exp_of(score - partition),
                                     hn::MulAdd(mask, further_rise, rise), hn::Set(d, 1));
      change = hn::Log(d, hn::Max(growth, hn::Set(d, kLeastGrowth)));
    }
    hn::Store(partition + change, d, &partitions[i]);
    const auto loss = hn::Load(d, step.weights + i) * change - hn::Load(d, step.sums + i) * shift;
    hn::Store(hn::Load(d, &sums[i % kSums]) + loss, d, &sums[i % kSums]);
  }
  for (size_t half = kSums / 2; half > 0; half /= 2) {
    for (size_t i = 0; i < half; ++i) sums[i] += sums[half + i];
  }
  return sums[0];
}

}  // namespace ratoon::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ratoon {

HWY_EXPORT(sum_where_kernel);
HWY_EXPORT(mark_where_kernel);
HWY_EXPORT(find_partitions_kernel);
HWY_EXPORT(loss_change_kernel);

Cover sum_where(std::span<const ByteTest> tests, std::span<const int16_t> values) {
  return HWY_DYNAMIC_DISPATCH(sum_where_kernel)(tests, values);
}

void mark_where(std::span<const ByteTest> tests, std::span<uint8_t> marks) {
  HWY_DYNAMIC_DISPATCH(mark_where_kernel)(tests, marks);
}

void find_partitions(std::span<const float> scores, std::span<float> partitions) {
  HWY_DYNAMIC_DISPATCH(find_partitions_kernel)(scores, partitions);
}

double loss_change(const ScoreStep& step, std::span<float> partitions) {
  return HWY_DYNAMIC_DISPATCH(loss_change_kernel)(step, partitions);
}

}  // namespace ratoon
#endif
