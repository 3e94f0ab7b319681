// The primitives of machine/operations.h on vectors of bytes, for each SIMD target.

#if defined(RATOON_LANE_OPERATIONS) == defined(HWY_TARGET_TOGGLE)
#ifdef RATOON_LANE_OPERATIONS
#undef RATOON_LANE_OPERATIONS
#else
#define RATOON_LANE_OPERATIONS
#endif

#include <hwy/highway.h>

#include "ratoon/machine/opcodes.h"
#include "ratoon/machine/operations.h"

// Expands CASE(op, source) for each byte operation and each source that lanes may give it.
#define RATOON_LANE_CASES(op, result) \
  RATOON_CASE(op, kNone) RATOON_CASE(op, kCell) RATOON_CASE(op, kConstant) RATOON_CASE(op, kRise)

HWY_BEFORE_NAMESPACE();
namespace ratoon::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

template <class V>
HWY_INLINE V Invert(V a) {
  return hn::Not(a);
}
template <class V>
HWY_INLINE V WrappedAdd(V a, V b) {
  return hn::Add(a, b);
}
template <class V>
HWY_INLINE V Distance(V a, V b) {
  return hn::Or(hn::SaturatedSub(a, b), hn::SaturatedSub(b, a));
}
template <class V>
HWY_INLINE V KeepIfEqual(V a, V left, V right) {
  return hn::IfThenElseZero(hn::Eq(left, right), a);
}
template <class V>
HWY_INLINE V KeepIfAtLeast(V a, V left, V right) {
  return KeepIfEqual(a, hn::Max(left, right), left);
}

template <Op kOp, class V>
HWY_INLINE V result_of([[maybe_unused]] V a, [[maybe_unused]] V s, [[maybe_unused]] V k) {
#define RATOON_RESULT(op, result) \
  if constexpr (kOp == Op::op) return result;
  RATOON_BYTE_OPERATIONS(RATOON_RESULT)
  RATOON_BYTE_POOLS(RATOON_RESULT)
#undef RATOON_RESULT
  __builtin_unreachable();
}

// One jump table serves both the operation and its source.
constexpr int dispatch_key(Op op, Source source) {
  return static_cast<int>(op) * 8 + static_cast<int>(source);
}

}  // namespace ratoon::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
