#pragma once

// What each arithmetic instruction leaves in the accumulator, written once over primitives that
// every executor supplies for its own value type. `a` is the accumulator, `s` the source, and `k`
// the second operand. The primitives are named as in Highway, which has most of them.

#include <algorithm>
#include <cmath>
#include <cstdint>

#include "ratoon/machine/opcodes.h"

// These map bytes to bytes, so the lane executor can take them.
#define RATOON_BYTE_OPERATIONS(X)            \
  X(kLoad, s)                                \
  X(kMin, Min(a, s))                         \
  X(kMax, Max(a, s))                         \
  X(kMinNot, Min(a, Invert(s)))              \
  X(kAddClamped, SaturatedAdd(a, s))         \
  X(kSubClamped, SaturatedSub(a, s))         \
  X(kAverage, AverageRound(a, s))            \
  X(kAverageNot, AverageRound(a, Invert(s))) \
  X(kDistance, Distance(a, s))               \
  X(kAnd, And(a, s))                         \
  X(kOr, Or(a, s))                           \
  X(kXor, Xor(a, s))                         \
  X(kNot, Invert(a))                         \
  X(kDouble, SaturatedAdd(a, a))             \
  X(kKeepAtLeast, KeepIfAtLeast(a, s, k))    \
  X(kKeepAtMost, KeepIfAtLeast(a, k, s))     \
  X(kKeepEqual, KeepIfEqual(a, s, k))

#define RATOON_WIDE_OPERATIONS(X) \
  X(kAdd, Add(a, s))              \
  X(kSub, Sub(a, s))              \
  X(kMul, Mul(a, s))              \
  X(kDiv, Div(a, s))              \
  X(kMod, Mod(a, s))              \
  X(kNegate, Sub(0, a))           \
  X(kRoot, Root(a))               \
  X(kScale, ApplyGain(a, s))

// How a pooling loop folds the result of a pass, `s`, into that of the passes before, `a`.
#define RATOON_BYTE_POOLS(X)    \
  X(kHighest, Max(a, s))        \
  X(kLowest, Min(a, s))         \
  X(kTotal, SaturatedAdd(a, s)) \
  X(kSum, WrappedAdd(a, s))
#define RATOON_POOLS(X) RATOON_BYTE_POOLS(X) X(kAddUp, Add(a, s))

namespace ratoon {

// A gain of 1 is written as 2 to this power.
inline constexpr int kGainBits = 16;

#define RATOON_MATCHES(name, result) op == Op::name ||
constexpr bool is_byte_operation(Op op) { return RATOON_BYTE_OPERATIONS(RATOON_MATCHES) false; }
constexpr bool is_arithmetic(Op op) {
  return RATOON_WIDE_OPERATIONS(RATOON_MATCHES) is_byte_operation(op);
}
#undef RATOON_MATCHES

}  // namespace ratoon

// The primitives on the machine's own values: signed 64-bit integers that wrap around.
namespace ratoon::scalar {

using Value = int64_t;
__extension__ using Exact = __int128;

constexpr Value Add(Value a, Value b) { return static_cast<Value>(Exact{a} + b); }
constexpr Value Sub(Value a, Value b) { return static_cast<Value>(Exact{a} - b); }
constexpr Value Mul(Value a, Value b) { return static_cast<Value>(Exact{a} * b); }
constexpr Value Div(Value a, Value b) { return b == 0 ? a : b == -1 ? Sub(0, a) : a / b; }
constexpr Value Mod(Value a, Value b) { return b == 0 ? a : b == -1 ? 0 : a % b; }
constexpr Value Min(Value a, Value b) { return std::min(a, b); }
constexpr Value Max(Value a, Value b) { return std::max(a, b); }
constexpr Value And(Value a, Value b) { return a & b; }
constexpr Value Or(Value a, Value b) { return a | b; }
constexpr Value Xor(Value a, Value b) { return a ^ b; }
constexpr Value Invert(Value a) { return Sub(255, a); }
constexpr Value ClampToByte(Exact a) { return static_cast<Value>(std::clamp<Exact>(a, 0, 255)); }
constexpr Value SaturatedAdd(Value a, Value b) { return ClampToByte(Exact{a} + b); }
constexpr Value WrappedAdd(Value a, Value b) { return Add(a, b) & 255; }
constexpr Value SaturatedSub(Value a, Value b) { return ClampToByte(Exact{a} - b); }
constexpr Value AverageRound(Value a, Value b) {
  return static_cast<Value>((Exact{a} + b + 1) >> 1);
}
constexpr Value Distance(Value a, Value b) { return Sub(Max(a, b), Min(a, b)); }
constexpr Value ApplyGain(Value a, Value gain) { return ClampToByte(Exact{a} * gain >> kGainBits); }
inline Value Root(Value a) {
  // Rounding can put the root of a large number one too high.
  const auto root = static_cast<Value>(std::sqrt(static_cast<double>(Max(a, 0))));
  return root > 0 && Exact{root} * root > a ? root - 1 : root;
}
constexpr Value KeepIfAtLeast(Value a, Value left, Value right) { return left >= right ? a : 0; }
constexpr Value KeepIfEqual(Value a, Value left, Value right) { return left == right ? a : 0; }

}  // namespace ratoon::scalar
