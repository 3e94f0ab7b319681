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

#undef RATOON_FORMULA
#define RATOON_FORMULA HWY_INLINE
#include "ratoon/base/noise_formulas-inl.h"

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
