#pragma once

#include "ratoon/device/device.h"
#include "support/support.h"

namespace ratoon {

// A plain loop in place of the GPU.
class HostDevice : public Device {
 public:
  // Fresh memory is full of NaNs, as a GPU's may be.
  void* allocate(size_t bytes) override {
    return bytes > 1e8 ? nullptr : std::memset(std::malloc(bytes), 0xff, bytes);
  }
  void release(void* memory) noexcept override { std::free(memory); }
  void upload(const void* from, size_t bytes, void* to) override { std::memcpy(to, from, bytes); }
  void download(const void* from, size_t bytes, void* to, const Meanwhile& meanwhile) override {
    std::memcpy(to, from, bytes);
    if (meanwhile) meanwhile();
  }

  // Backwards, since a kernel must not count on an order.
  void launch(size_t first_count, size_t second_count, const kernel::Any& any) override {
    EXPECT_TRUE(first_count > 0 && second_count > 0);
    std::visit(
        [&](const auto& kernel) {
          for (size_t i = first_count * second_count; i-- > 0;)
            kernel(i % first_count, i / first_count);
        },
        any);
  }

  void multiply(const Product<float>& product) override { multiply_plainly(product); }
  void multiply(const Product<kernel::Half>& product) override { multiply_plainly(product); }

 private:
  template <class T>
  static void multiply_plainly(const Product<T>& p) {
    const Factor<T>&a = p.left, &b = p.right;
    // What BLAS demands.
    EXPECT_GE(a.column_stride, a.is_transposed ? p.depth : p.rows);
    EXPECT_GE(b.column_stride, b.is_transposed ? p.columns : p.depth);
    EXPECT_GE(p.column_stride, p.rows);
    const size_t a_row = a.is_transposed ? a.column_stride : 1,
                 a_depth = a.is_transposed ? 1 : a.column_stride;
    const size_t b_depth = b.is_transposed ? b.column_stride : 1,
                 b_column = b.is_transposed ? 1 : b.column_stride;
    for (size_t i = 0; i < p.batch * p.columns * p.rows; ++i) {
      const size_t row = i % p.rows, column = i / p.rows % p.columns, set = i / p.rows / p.columns;
      const T* left = a.values + set * a.batch_stride + row * a_row;
      const T* right = b.values + set * b.batch_stride + column * b_column;
      float sum = 0;
      for (size_t k = 0; k < p.depth; ++k)
        sum += static_cast<float>(left[k * a_depth]) * static_cast<float>(right[k * b_depth]);
      p.result[set * p.batch_stride + column * p.column_stride + row] = T(p.scale * sum);
    }
  }
};

}  // namespace ratoon
