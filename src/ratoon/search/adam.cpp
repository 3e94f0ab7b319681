#include "ratoon/search/adam.h"

#include <cmath>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "ratoon/search/adam.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace ratoon::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

#undef RATOON_FORMULA
#define RATOON_FORMULA HWY_INLINE
#include "ratoon/search/adam_formulas-inl.h"

template <class D, class Real = hn::TFromD<D>>
HWY_INLINE void descend_lanes(D d, AdamPace pace, const Real* gradients, Real* means, Real* squares,
                              Real* variables) {
  auto mean = hn::LoadU(d, means), square = hn::LoadU(d, squares),
       variable = hn::LoadU(d, variables);
  adam_step(d, pace, hn::LoadU(d, gradients), mean, square, variable);
  hn::StoreU(mean, d, means);
  hn::StoreU(square, d, squares);
  hn::StoreU(variable, d, variables);
}

template <class Real>
void descend_range(AdamPace pace, std::span<const Real> gradient, Real* means, Real* squares,
                   Real* variables) {
  const hn::ScalableTag<Real> d;
  size_t i = 0;
  for (; i + hn::Lanes(d) <= gradient.size(); i += hn::Lanes(d)) {
    descend_lanes(d, pace, &gradient[i], means + i, squares + i, variables + i);
  }
  for (; i < gradient.size(); ++i) {
    descend_lanes(hn::CappedTag<Real, 1>(), pace, &gradient[i], means + i, squares + i,
                  variables + i);
  }
}

constexpr auto& descend_floats = descend_range<float>;
constexpr auto& descend_doubles = descend_range<double>;

}  // namespace ratoon::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ratoon {

HWY_EXPORT(descend_floats);
HWY_EXPORT(descend_doubles);

template <class Real>
Adam<Real>::Adam(size_t variables) : means_(variables, 0), squares_(variables, 0) {}

AdamPace AdamPace::of_step(size_t step, double rate, double decay) {
  return {rate / (1 - std::pow(kMeanMemory, step)), std::fmax(0, 1 - rate * decay),
          1 / (1 - std::pow(kSquareMemory, step))};
}

template <class Real>
void Adam<Real>::descend(size_t first, std::span<const Real> gradient, std::span<Real> variables) {
  Real *means = means_.data() + first, *squares = squares_.data() + first;
  if constexpr (std::is_same_v<Real, float>) {
    HWY_DYNAMIC_DISPATCH(descend_floats)(pace_, gradient, means, squares, &variables[first]);
  } else {
    HWY_DYNAMIC_DISPATCH(descend_doubles)(pace_, gradient, means, squares, &variables[first]);
  }
}

template class Adam<float>;
template class Adam<double>;

}  // namespace ratoon
#endif
