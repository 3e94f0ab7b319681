#include "ratoon/search/adam.h"

#include <cmath>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "ratoon/search/adam.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace ratoon::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

constexpr double kEpsilon = 1e-8;
// Added to every gradient, so that the averages of an idle variable never turn subnormal and slow.
constexpr double kTrickle = 1e-16;

template <class D, class Real = hn::TFromD<D>>
HWY_INLINE void descend_lanes(D d, typename Adam<Real>::Pace pace, const Real* gradients,
                              Real* means, Real* squares, Real* variables) {
  constexpr double kMeanMemory = Adam<Real>::kMeanMemory, kSquareMemory = Adam<Real>::kSquareMemory;
  const auto gradient = hn::LoadU(d, gradients) + hn::Set(d, kTrickle);
  const auto mean = hn::MulAdd(hn::LoadU(d, means), hn::Set(d, kMeanMemory),
                               gradient * hn::Set(d, 1 - kMeanMemory));
  const auto square = hn::MulAdd(hn::LoadU(d, squares), hn::Set(d, kSquareMemory),
                                 gradient * gradient * hn::Set(d, 1 - kSquareMemory));
  hn::StoreU(mean, d, means);
  hn::StoreU(square, d, squares);
  const auto scale = hn::Sqrt(square * hn::Set(d, pace.second_correction)) + hn::Set(d, kEpsilon);
  const auto move = mean * hn::Set(d, pace.rate * pace.first_correction) / scale;
  hn::StoreU(hn::LoadU(d, variables) * hn::Set(d, pace.retained) - move, d, variables);
}

template <class Real>
void descend_range(typename Adam<Real>::Pace pace, std::span<const Real> gradient, Real* means,
                   Real* squares, Real* variables) {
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

template <class Real>
void Adam<Real>::begin_step(double rate, double decay) {
  ++steps_;
  pace_.rate = rate;
  pace_.retained = std::fmax(0, 1 - rate * decay);
  pace_.first_correction = 1 / (1 - std::pow(kMeanMemory, steps_));
  pace_.second_correction = 1 / (1 - std::pow(kSquareMemory, steps_));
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
