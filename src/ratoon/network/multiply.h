#pragma once

// The one matrix product behind forward passes and gradients.

#include <cstddef>
#include <cstdint>

namespace ratoon {

// Rows of the left matrix are taken this many at a time.
inline constexpr size_t kTileRows = 4;

// A matrix of `rows` by `depth`, with any strides.
struct LeftMatrix {
  const float* values;
  size_t rows, depth;
  size_t row_stride, depth_stride;
  // If it is sparse, a list for each tile: a count, and then the depths at which any of the tile's
  // rows is not 0. The product skips all others.
  const uint32_t* lists = nullptr;
  size_t list_stride = 0;
};

// `right` has `left.depth` rows and `product` has `left.rows`, each of `columns` values with
// nothing between them. Neither needs alignment or padding.
void multiply(const LeftMatrix& left, const float* right, size_t columns, float* product);

// Copies `rows` by `columns` values, so that to[column][row] is from[row][column].
void transpose(const float* from, size_t from_stride, size_t rows, size_t columns, float* to,
               size_t to_stride);

}  // namespace ratoon
