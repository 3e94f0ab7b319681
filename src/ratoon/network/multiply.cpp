#include "ratoon/network/multiply.h"

#include <algorithm>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "ratoon/network/multiply.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace ratoon::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

// The columns from `first` on, kVectors wide, with a tile's sums held in registers. A vector that
// would pass the last column overlaps the one before it instead, and a tile that would pass the
// last row repeats that row, so no edge needs code of its own.
template <size_t kVectors, bool kSparse, class D>
HWY_NOINLINE void multiply_panel(D d, const LeftMatrix& left, const float* right, size_t columns,
                                 size_t first, float* product) {
  const size_t depth_stride = left.depth_stride;
  const size_t last = std::min(first + (kVectors - 1) * hn::Lanes(d), columns - hn::Lanes(d));
  const auto column = [&](size_t v) {
    return v + 1 < kVectors ? first + v * hn::MaxLanes(d) : last;
  };
  for (size_t top = 0; top < left.rows; top += kTileRows) {
    const float* rows[kTileRows];
    hn::Vec<D> sums[kTileRows][kVectors];
#pragma GCC unroll 4
    for (size_t r = 0; r < kTileRows; ++r) {
      rows[r] = left.values + std::min(top + r, left.rows - 1) * left.row_stride;
#pragma GCC unroll 4
      for (size_t v = 0; v < kVectors; ++v) sums[r][v] = hn::Zero(d);
    }
    const uint32_t* list = kSparse ? left.lists + top / kTileRows * left.list_stride : nullptr;
    const size_t count = kSparse ? list[0] : left.depth;
    for (size_t i = 0; i < count; ++i) {
      const size_t depth = kSparse ? list[i + 1] : i;
      hn::Vec<D> factors[kVectors];
#pragma GCC unroll 4
      for (size_t v = 0; v < kVectors; ++v) {
        factors[v] = hn::LoadU(d, right + depth * columns + column(v));
      }
#pragma GCC unroll 4
      for (size_t r = 0; r < kTileRows; ++r) {
        const auto value = hn::Set(d, rows[r][depth * depth_stride]);
#pragma GCC unroll 4
        for (size_t v = 0; v < kVectors; ++v)
          sums[r][v] = hn::MulAdd(value, factors[v], sums[r][v]);
      }
    }
#pragma GCC unroll 4
    for (size_t r = 0; r < kTileRows; ++r) {
      float* out = product + std::min(top + r, left.rows - 1) * columns;
#pragma GCC unroll 4
      for (size_t v = 0; v < kVectors; ++v) hn::StoreU(sums[r][v], d, out + column(v));
    }
  }
}

// Uses the widest vectors that the columns can fill.
template <bool kSparse, size_t kLanes>
void multiply_panels(const LeftMatrix& left, const float* right, size_t columns, float* product) {
  const hn::CappedTag<float, kLanes> d;
  if constexpr (kLanes > 1) {
    constexpr size_t kNarrower = kLanes > 4 ? kLanes / 2 : 1;
    if (columns < kLanes) return multiply_panels<kSparse, kNarrower>(left, right, columns, product);
  }
  size_t first = 0;
  if constexpr (kLanes == 16) {  // Only AVX-512 has the registers for this.
    for (; first + 3 * kLanes < columns; first += 4 * kLanes) {
      multiply_panel<4, kSparse>(d, left, right, columns, first, product);
    }
  }
  for (; first + kLanes < columns; first += 2 * kLanes) {
    multiply_panel<2, kSparse>(d, left, right, columns, first, product);
  }
  if (first < columns) multiply_panel<1, kSparse>(d, left, right, columns, first, product);
}

void multiply_matrices(const LeftMatrix& left, const float* right, size_t columns, float* product) {
  constexpr size_t kLanes = hn::MaxLanes(hn::ScalableTag<float>());
  if (left.lists != nullptr) return multiply_panels<true, kLanes>(left, right, columns, product);
  multiply_panels<false, kLanes>(left, right, columns, product);
}

void transpose_matrix(const float* from, size_t from_stride, size_t rows, size_t columns, float* to,
                      size_t to_stride) {
  const hn::FixedTag<float, 4> d;
  const size_t whole_rows = rows / 4 * 4, whole_columns = columns / 4 * 4;
  for (size_t row = 0; row < whole_rows; row += 4) {
    for (size_t column = 0; column < whole_columns; column += 4) {
      const float* in = from + row * from_stride + column;
      float* out = to + column * to_stride + row;
      const auto a = hn::LoadU(d, in), b = hn::LoadU(d, in + from_stride);
      const auto c = hn::LoadU(d, in + 2 * from_stride), e = hn::LoadU(d, in + 3 * from_stride);
      const auto low_ac = hn::InterleaveLower(d, a, c), high_ac = hn::InterleaveUpper(d, a, c);
      const auto low_be = hn::InterleaveLower(d, b, e), high_be = hn::InterleaveUpper(d, b, e);
      hn::StoreU(hn::InterleaveLower(d, low_ac, low_be), d, out);
      hn::StoreU(hn::InterleaveUpper(d, low_ac, low_be), d, out + to_stride);
      hn::StoreU(hn::InterleaveLower(d, high_ac, high_be), d, out + 2 * to_stride);
      hn::StoreU(hn::InterleaveUpper(d, high_ac, high_be), d, out + 3 * to_stride);
    }
  }
  for (size_t row = 0; row < rows; ++row) {
    for (size_t column = row < whole_rows ? whole_columns : 0; column < columns; ++column) {
      to[column * to_stride + row] = from[row * from_stride + column];
    }
  }
}

}  // namespace ratoon::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ratoon {

HWY_EXPORT(multiply_matrices);
HWY_EXPORT(transpose_matrix);

void multiply(const LeftMatrix& left, const float* right, size_t columns, float* product) {
  HWY_DYNAMIC_DISPATCH(multiply_matrices)(left, right, columns, product);
}

void transpose(const float* from, size_t from_stride, size_t rows, size_t columns, float* to,
               size_t to_stride) {
  HWY_DYNAMIC_DISPATCH(transpose_matrix)(from, from_stride, rows, columns, to, to_stride);
}

}  // namespace ratoon
#endif
