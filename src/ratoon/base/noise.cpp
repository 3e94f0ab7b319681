#include "ratoon/base/noise.h"

#include <algorithm>
#include <numbers>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "ratoon/base/noise.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>
// Must follow highway.h.
#include <hwy/contrib/math/math-inl.h>

HWY_BEFORE_NAMESPACE();
namespace ratoon::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

using DU = hn::ScalableTag<uint32_t>;
using DF = hn::ScalableTag<float>;

// Wellons's triple32 hash of the positions, with half of the key added before each of two rounds.
HWY_INLINE hn::Vec<DU> hash(uint64_t key, size_t first) {
  const DU d;
  auto x = hn::Iota(d, 0) + hn::Set(d, static_cast<uint32_t>(first + key));
  x = (x ^ hn::ShiftRight<17>(x)) * hn::Set(d, 0xed5ad4bb);
  x += hn::Set(d, static_cast<uint32_t>(key >> 32));
  x = (x ^ hn::ShiftRight<11>(x)) * hn::Set(d, 0xac4c1b51);
  x = (x ^ hn::ShiftRight<15>(x)) * hn::Set(d, 0x31848bab);
  return x ^ hn::ShiftRight<14>(x);
}

// In [0, 1), from the upper 24 bits.
HWY_INLINE hn::Vec<DF> uniform(hn::Vec<DU> bits) {
  const DF d;
  const auto whole = hn::BitCast(hn::RebindToSigned<DF>(), hn::ShiftRight<8>(bits));
  return hn::ConvertTo(d, whole) * hn::Set(d, 0x1p-24F);
}

HWY_INLINE hn::Vec<DF> draw_vector(uint64_t key, Noise::Law law, size_t first) {
  const DF d;
  const auto bits = hash(key, first);
  if (law == Noise::Law::kUniform) return uniform(bits);
  const auto exponential = hn::Abs(hn::Log(d, hn::Set(d, 1) - uniform(bits)));
  if (law == Noise::Law::kExponential) return exponential;
  if (law == Noise::Law::kLaplace) return exponential ^ hn::BitCast(d, hn::ShiftLeft<31>(bits));
  // The Box-Muller transform.
  const auto angle = uniform(hash(~key, first)) * hn::Set(d, 2 * std::numbers::pi_v<float>);
  return hn::Sqrt(exponential + exponential) * hn::Cos(d, angle);
}

template <class D>
HWY_INLINE void store_what_fits(hn::Vec<D> values, D d, std::span<hn::TFromD<D>> out) {
  if (out.size() >= hn::Lanes(d)) return hn::StoreU(values, d, out.data());
  HWY_ALIGN hn::TFromD<D> lanes[hn::MaxLanes(d)];
  hn::Store(values, d, lanes);
  std::copy_n(lanes, out.size(), out.data());
}

void fill_bits(uint64_t key, size_t first, std::span<uint32_t> out) {
  for (size_t i = 0; i < out.size(); i += hn::Lanes(DU())) {
    store_what_fits(hash(key, first + i), DU(), out.subspan(i));
  }
}

void fill_draws(uint64_t key, Noise::Law law, size_t first, std::span<float> out) {
  for (size_t i = 0; i < out.size(); i += hn::Lanes(DF())) {
    store_what_fits(draw_vector(key, law, first + i), DF(), out.subspan(i));
  }
}

}  // namespace ratoon::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ratoon {

HWY_EXPORT(fill_bits);
HWY_EXPORT(fill_draws);

void Noise::bits(size_t first, std::span<uint32_t> out) const {
  HWY_DYNAMIC_DISPATCH(fill_bits)(key_, first, out);
}

void Noise::draw(Law law, size_t first, std::span<float> out) const {
  HWY_DYNAMIC_DISPATCH(fill_draws)(key_, law, first, out);
}

}  // namespace ratoon
#endif
