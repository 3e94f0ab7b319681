#pragma once

// Highway's operations on plain numbers. The files named *_formulas-inl.h are written in those
// operations, so the SIMD kernels and the GPU's threads compile the same text.

#include <cmath>
#include <cstdint>
#include <cstring>

#ifdef __CUDACC__
#define RATOON_ANY_DEVICE __host__ __device__ inline
#else
#define RATOON_ANY_DEVICE inline
#endif

namespace ratoon::one_lane {

template <class T>
struct ScalableTag {
  using Lane = T;
};
template <class D>
using Vec = typename D::Lane;

// clang-format off
template <class D, class T> RATOON_ANY_DEVICE Vec<D> Set(D, T value) { return static_cast<Vec<D>>(value); }
template <class D, class T> RATOON_ANY_DEVICE Vec<D> Iota(D d, T first) { return Set(d, first); }
template <class D, class T> RATOON_ANY_DEVICE Vec<D> ConvertTo(D d, T value) { return Set(d, value); }
template <class D> RATOON_ANY_DEVICE Vec<D> Load(D, const Vec<D>* place) { return *place; }
template <class D> RATOON_ANY_DEVICE bool RebindMask(D, bool mask) { return mask; }
template <class T> RATOON_ANY_DEVICE T IfThenElse(bool mask, T yes, T no) { return mask ? yes : no; }

template <int kBits> RATOON_ANY_DEVICE uint32_t ShiftLeft(uint32_t x) { return x << kBits; }
template <int kBits> RATOON_ANY_DEVICE uint32_t ShiftRight(uint32_t x) { return x >> kBits; }
RATOON_ANY_DEVICE uint32_t ShiftLeftSame(uint32_t x, int bits) { return x << bits; }

RATOON_ANY_DEVICE float Abs(float x) { return fabsf(x); }
RATOON_ANY_DEVICE float Min(float a, float b) { return fminf(a, b); }
RATOON_ANY_DEVICE float Max(float a, float b) { return fmaxf(a, b); }
RATOON_ANY_DEVICE float MulAdd(float a, float b, float c) { return a * b + c; }
RATOON_ANY_DEVICE float Sqrt(float x) { return sqrtf(x); }
template <class D> RATOON_ANY_DEVICE float Exp(D, float x) { return expf(x); }
template <class D> RATOON_ANY_DEVICE float Log(D, float x) { return logf(x); }
template <class D> RATOON_ANY_DEVICE float Cos(D, float x) { return cosf(x); }
// clang-format on

template <class D, class T>
RATOON_ANY_DEVICE Vec<D> BitCast(D /*tag*/, T value) {
  Vec<D> result;
  memcpy(&result, &value, sizeof result);
  return result;
}

}  // namespace ratoon::one_lane
