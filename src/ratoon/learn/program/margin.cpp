#include "ratoon/learn/program/margin.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "ratoon/learn/program/margin.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace ratoon::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

using D16 = hn::ScalableTag<int16_t>;
using V16 = hn::Vec<D16>;
constexpr size_t kStep = hn::MaxLanes(D16());

// Sums pair_loss over a block.
class LossSum {
 public:
  HWY_INLINE LossSum() : first_(hn::Zero(D32())), second_(hn::Zero(D32())) {}

  HWY_INLINE void add(V16 violations) {
    const D16 d;
    const V16 capped = hn::Min(hn::Max(violations, hn::Zero(d)), hn::Set(d, kViolationCap));
    const V16 squared = hn::Min(capped, hn::Set(d, kMargin));
    first_ =
        hn::ReorderWidenMulAccumulate(D32(), squared, capped + capped - squared, first_, second_);
  }

  HWY_INLINE uint32_t total() const {
    // The sum can pass 2^31, and g++ adds 32-bit lanes up as signed numbers.
    const hn::Repartition<uint64_t, D32> d;
    const auto pairs = hn::BitCast(d, first_ + second_);
    return hn::GetLane(
        hn::SumOfLanes(d, (pairs & hn::Set(d, UINT32_MAX)) + hn::ShiftRight<32>(pairs)));
  }

 private:
  using D32 = hn::Repartition<int32_t, D16>;
  hn::Vec<D32> first_, second_;
};

// Calls use(lane, gain) with what the votes add to the own class's lead, a vector at a time.
template <class Use>
HWY_INLINE void for_each_gain(const ClassPairs& classes, const uint8_t* readings,
                              const CentredWeights& votes, Use use) {
  const D16 d;
  const hn::Repartition<int8_t, D16> d8;
  const hn::Rebind<int8_t, D16> half;
  const hn::Rebind<uint8_t, D16> unsigned_half;
  HWY_ALIGN const Weights aligned = votes.weights;
  const auto weights = hn::LoadDup128(d8, aligned.data());
  const auto weights_of = [&](const uint8_t* indices) HWY_ATTR {
    return hn::TableLookupBytesOr0(weights, hn::Load(d8, reinterpret_cast<const int8_t*>(indices)));
  };
  const V16 centre = hn::Set(d, static_cast<int16_t>(votes.centre));
  const V16 factor = hn::Set(d, static_cast<int16_t>(8 << classes.vote_shift));
  const auto gain = [&](size_t lane, hn::Vec<decltype(half)> weight) HWY_ATTR {
    const V16 reading = hn::PromoteTo(d, hn::Load(unsigned_half, readings + lane)) - centre;
    // The rounded product over 2^(15 - 7 - 3), which without vote_shift is kTallyPointsPerUnit.
    return hn::MulFixedPoint15(hn::ShiftLeft<7>(reading), hn::PromoteTo(d, weight) * factor);
  };
#pragma GCC unroll 4
  for (size_t lane = 0; lane < kLanes; lane += 2 * kStep) {
    const auto difference = weights_of(&classes.own[lane]) - weights_of(&classes.rival[lane]);
    use(lane, gain(lane, hn::LowerHalf(half, difference)));
    use(lane + kStep, gain(lane + kStep, hn::UpperHalf(half, difference)));
  }
}

uint32_t loss_after_votes_kernel(const ClassPairs& classes, const uint8_t* readings,
                                 const CentredWeights& votes, const int16_t* violations) {
  LossSum loss;
  for_each_gain(classes, readings, votes, [&](size_t lane, V16 gain) HWY_ATTR {
    loss.add(hn::SaturatedSub(hn::Load(D16(), violations + lane), gain));
  });
  return loss.total();
}

void cast_votes_kernel(const ClassPairs& classes, const uint8_t* readings,
                       const CentredWeights& votes, int sign, const int16_t* violations,
                       int16_t* result) {
  const D16 d;
  for_each_gain(classes, readings, votes, [&](size_t lane, V16 gain) HWY_ATTR {
    const V16 before = hn::Load(d, violations + lane);
    hn::Store(hn::SaturatedSub(before, sign > 0 ? gain : hn::Neg(gain)), d, result + lane);
  });
}

int sum_of_readings_kernel(const uint8_t* readings) {
  const hn::ScalableTag<uint8_t> d8;
  const hn::Repartition<uint64_t, decltype(d8)> d64;
  auto sum = hn::Zero(d64);
  for (size_t lane = 0; lane < kLanes; lane += hn::Lanes(d8)) {
    sum += hn::SumsOf8(hn::Load(d8, readings + lane));
  }
  return static_cast<int>(hn::GetLane(hn::SumOfLanes(d64, sum)));
}

int64_t loss_after_changes_kernel(std::span<const int16_t> violations, const int16_t* changes,
                                  int16_t* result) {
  const D16 d;
  int64_t total = 0;
  for (size_t first = 0; first < violations.size(); first += kLanes) {
    LossSum loss;
    for (size_t i = first; i < first + kLanes; i += kStep) {
      const V16 changed = hn::SaturatedAdd(hn::Load(d, &violations[i]), hn::Load(d, changes + i));
      hn::Store(changed, d, result + i);
      loss.add(changed);
    }
    total += loss.total();
  }
  return total;
}

}  // namespace ratoon::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ratoon {

HWY_EXPORT(loss_after_votes_kernel);
HWY_EXPORT(cast_votes_kernel);
HWY_EXPORT(sum_of_readings_kernel);
HWY_EXPORT(loss_after_changes_kernel);

uint32_t loss_after_votes(const ClassPairs& classes, const uint8_t* readings,
                          const CentredWeights& votes, const int16_t* violations) {
  return HWY_DYNAMIC_DISPATCH(loss_after_votes_kernel)(classes, readings, votes, violations);
}

void cast_votes(const ClassPairs& classes, const uint8_t* readings, const CentredWeights& votes,
                int sign, const int16_t* violations, int16_t* result) {
  HWY_DYNAMIC_DISPATCH(cast_votes_kernel)(classes, readings, votes, sign, violations, result);
}

int sum_of_readings(const uint8_t* readings) {
  return HWY_DYNAMIC_DISPATCH(sum_of_readings_kernel)(readings);
}

int64_t loss_after_changes(std::span<const int16_t> violations, const int16_t* changes,
                           int16_t* result) {
  return HWY_DYNAMIC_DISPATCH(loss_after_changes_kernel)(violations, changes, result);
}

}  // namespace ratoon
#endif
