#pragma once

// What kernels are written in: the CPU's formulas on one lane, half precision, and wide accesses.

#include <bit>
#include <numbers>

#include "ratoon/base/one_lane.h"
#include "ratoon/network/fitness.h"
#include "ratoon/network/units.h"
#include "ratoon/search/adam.h"
#include "ratoon/search/breeding.h"

#ifdef __CUDACC__
#include <cuda_fp16.h>
#endif

// An array stays in registers only if every loop over it is unrolled.
#ifdef __CUDA_ARCH__
#define RATOON_UNROLL _Pragma("unroll")
#else
#define RATOON_UNROLL
#endif

namespace ratoon::kernel {

namespace hn = one_lane;
#define RATOON_FORMULA RATOON_ANY_DEVICE
#include "ratoon/base/noise_formulas-inl.h"
#include "ratoon/network/unit_formulas-inl.h"
#include "ratoon/search/adam_formulas-inl.h"
#undef RATOON_FORMULA

// Where memory is the limit, an item reads this many values before it writes any.
inline constexpr size_t kChunk = 8;

RATOON_ANY_DEVICE uint32_t count_bits(uint32_t bits) {
#ifdef __CUDA_ARCH__
  return __popc(bits);
#else
  return std::popcount(bits);
#endif
}

// IEEE 754's binary16: 11 significant bits, as in TF32, and nothing finite above 65504.
struct Half {
#ifdef __CUDACC__
  using Native = __half;
#elif defined(__aarch64__)
  using Native = __fp16;  // g++ 12 has no _Float16 there.
#else
  using Native = _Float16;
#endif
  uint16_t bits;

  Half() = default;
  RATOON_ANY_DEVICE explicit Half(float wide)
      : bits(hn::BitCast(hn::ScalableTag<uint16_t>(), static_cast<Native>(wide))) {}
  RATOON_ANY_DEVICE explicit operator float() const {
    return static_cast<float>(hn::BitCast(hn::ScalableTag<Native>(), bits));
  }
};

// Four neighbours, which a thread reads or writes in one instruction.
inline constexpr uint32_t kQuad = 4;
template <class T>
struct alignas(kQuad * sizeof(T)) Quad {
  T values[kQuad];

  RATOON_ANY_DEVICE static Quad load(const T* place) {
    return *reinterpret_cast<const Quad*>(place);
  }
  RATOON_ANY_DEVICE void store(T* place) const { *reinterpret_cast<Quad*>(place) = *this; }
};

// A copy of every member's first layer, without the biases, as one matrix: a row for each input,
// and in it the members' units side by side. One large product then serves the whole population.
struct FirstLayers {
  Half* values;
  size_t row_stride;
  uint32_t units, weights;  // Of one member.

  // `first` is the place of the genes in the member's genome.
  RATOON_ANY_DEVICE void store(size_t member, uint32_t first, const Quad<float>& genes) const {
    if (first >= weights) return;
    Quad<Half> halves;
    for (uint32_t i = 0; i < kQuad; ++i) halves.values[i] = Half(genes.values[i]);
    if (units % kQuad == 0) return halves.store(place(member, first));
    for (uint32_t i = 0; i < kQuad; ++i) {
      if (first + i < weights) *place(member, first + i) = halves.values[i];
    }
  }

  RATOON_ANY_DEVICE Half* place(size_t member, uint32_t gene) const {
    return values + gene / units * row_stride + member * units + gene % units;
  }
};

}  // namespace ratoon::kernel
