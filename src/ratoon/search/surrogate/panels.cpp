#include "ratoon/search/surrogate/panels.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "ratoon/search/surrogate/panels.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>
// Must follow highway.h.
#include <hwy/contrib/math/math-inl.h>

HWY_BEFORE_NAMESPACE();
namespace ratoon::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

using D = hn::CappedTag<double, 8>;
using V = hn::Vec<D>;
constexpr size_t kLanes = hn::MaxLanes(D());
// As many sums at once as hide the latency of a multiplication, and fit the registers.
constexpr size_t kSums = HWY_MIN(8, kPanelColumns / kLanes);

HWY_INLINE V load(const PanelRow& row, size_t column) { return hn::Load(D(), row.values + column); }

HWY_INLINE V capped_square(V column, double own, double cap) {
  const V difference = hn::Sub(column, hn::Set(D(), own));
  return hn::Min(hn::Mul(difference, difference), hn::Set(D(), cap));
}

// √5 times the distance, and no more than leaves a correlation that is a normal number.
HWY_INLINE V reach(const KernelScales& metric, const double* point, const PanelRow* columns,
                   size_t column) {
  V sum = hn::Zero(D());
  for (size_t i = 0; i < metric.weights.size(); ++i) {
    sum = hn::MulAdd(capped_square(load(columns[i], column), point[i], metric.caps[i]),
                     hn::Set(D(), metric.weights[i]), sum);
  }
  return hn::Min(hn::Sqrt(hn::Mul(sum, hn::Set(D(), 5))), hn::Set(D(), 60));
}

void correlate_rows(const KernelScales& metric, std::span<const double> points,
                    const PanelRow* columns, PanelRow* correlations) {
  const V one = hn::Set(D(), 1), third = hn::Set(D(), 1.0 / 3);
  const size_t size = metric.weights.size();
  for (size_t row = 0; row * size < points.size(); ++row) {
    for (size_t column = 0; column < kPanelColumns; column += kLanes) {
      const V s = reach(metric, &points[row * size], columns, column);
      const V polynomial = hn::MulAdd(hn::MulAdd(s, third, one), s, one);
      hn::Store(hn::Mul(polynomial, hn::Exp(D(), hn::Neg(s))), D(),
                correlations[row].values + column);
    }
  }
}

void add_slopes(const KernelScales& metric, std::span<const double> points, const PanelRow* columns,
                const PanelRow* factors, std::span<double> slopes) {
  const size_t size = metric.weights.size();
  Panel sums(size);
  for (size_t row = 0; row * size < points.size(); ++row) {
    const double* point = &points[row * size];
    for (size_t column = 0; column < kPanelColumns; column += kLanes) {
      const V s = reach(metric, point, columns, column);
      const V slope = hn::Mul(hn::Add(s, hn::Set(D(), 1)), hn::Exp(D(), hn::Neg(s)));
      const V factor = hn::Mul(slope, load(factors[row], column));
      for (size_t i = 0; i < size; ++i) {
        const V square = capped_square(load(columns[i], column), point[i], metric.caps[i]);
        hn::Store(hn::MulAdd(square, factor, load(sums[i], column)), D(), sums[i].values + column);
      }
    }
  }
  for (size_t i = 0; i < size; ++i) {
    for (const double sum : sums[i].values) slopes[i] -= 5.0 / 6 * metric.weights[i] * sum;
  }
}

// Takes the other rows' multiples off a row, and scales what is left.
template <class Coefficient>
HWY_INLINE void eliminate(PanelRow* panel, size_t row, size_t begin, size_t end,
                          Coefficient coefficient) {
  for (size_t column = 0; column < kPanelColumns; column += kSums * kLanes) {
    V sums[kSums];
    for (size_t k = 0; k < kSums; ++k) sums[k] = load(panel[row], column + k * kLanes);
    for (size_t other = begin; other < end; ++other) {
      const V factor = hn::Set(D(), coefficient(other));
      for (size_t k = 0; k < kSums; ++k) {
        sums[k] = hn::NegMulAdd(factor, load(panel[other], column + k * kLanes), sums[k]);
      }
    }
    for (size_t k = 0; k < kSums; ++k) {
      hn::Store(hn::Mul(sums[k], hn::Set(D(), coefficient(row))), D(),
                panel[row].values + column + k * kLanes);
    }
  }
}

void forward(const double* triangle, size_t first, size_t begin, size_t end, PanelRow* panel) {
  for (size_t row = begin; row < end; ++row) {
    const double* own = triangle + triangle_row(row);
    eliminate(panel, row, first, row, [own](size_t other) { return own[other]; });
  }
}

void backward(const double* triangle, size_t first, size_t end, PanelRow* panel) {
  for (size_t row = end; row-- > first;) {
    eliminate(panel, row, row + 1, end,
              [=](size_t other) { return triangle[triangle_row(other) + row]; });
  }
}

}  // namespace ratoon::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ratoon {

HWY_EXPORT(correlate_rows);
HWY_EXPORT(add_slopes);
HWY_EXPORT(forward);
HWY_EXPORT(backward);

void correlate(const KernelScales& metric, std::span<const double> points, const PanelRow* columns,
               PanelRow* correlations) {
  HWY_DYNAMIC_DISPATCH(correlate_rows)(metric, points, columns, correlations);
}

void add_correlation_slopes(const KernelScales& metric, std::span<const double> points,
                            const PanelRow* columns, const PanelRow* factors,
                            std::span<double> slopes) {
  HWY_DYNAMIC_DISPATCH(add_slopes)(metric, points, columns, factors, slopes);
}

void solve_forward(const double* triangle, size_t first, size_t begin, size_t end,
                   PanelRow* panel) {
  HWY_DYNAMIC_DISPATCH(forward)(triangle, first, begin, end, panel);
}

void solve_backward(const double* triangle, size_t first, size_t end, PanelRow* panel) {
  HWY_DYNAMIC_DISPATCH(backward)(triangle, first, end, panel);
}

}  // namespace ratoon
#endif
