#pragma once

// The SIMD kernels of a Gaussian process. A panel is a matrix with a column for each of 32 points
// or right-hand sides, which all take the same steps at once.

#include <cstddef>
#include <span>
#include <vector>

namespace ratoon {

inline constexpr size_t kPanelColumns = 32;

struct alignas(64) PanelRow {
  double& operator[](size_t column) { return values[column]; }
  double operator[](size_t column) const { return values[column]; }

  double values[kPanelColumns];
};
using Panel = std::vector<PanelRow>;

// A squared distance is the sum over the variables of weight * min(difference², cap).
struct KernelScales {
  std::span<const double> weights, caps;
};

// A lower triangle is stored row after row, and on its diagonal are the inverses of its values.
inline constexpr size_t triangle_row(size_t row) { return row * (row + 1) / 2; }

// The Matérn 5/2 correlation of each of `points` with each column, which has a row for each
// variable.
void correlate(const KernelScales& metric, std::span<const double> points, const PanelRow* columns,
               PanelRow* correlations);
// Adds to `slopes` the derivatives, by each weight's logarithm, of the sum of those correlations
// times `factors`.
void add_correlation_slopes(const KernelScales& metric, std::span<const double> points,
                            const PanelRow* columns, const PanelRow* factors,
                            std::span<double> slopes);
// Solves L x = panel in place for the rows from `begin` to `end`, given those before them. The rows
// before `first` count as zero.
void solve_forward(const double* triangle, size_t first, size_t begin, size_t end, PanelRow* panel);
// Solves L' x = panel in place for the rows from `first` to `end`, the last.
void solve_backward(const double* triangle, size_t first, size_t end, PanelRow* panel);

}  // namespace ratoon
