#pragma once

#include <functional>
#include <memory>

#include "ratoon/device/kernels.h"

namespace ratoon {

// A matrix as BLAS takes it, column by column, and the distance to the next one of a batch.
template <class T>
struct Factor {
  const T* values;
  size_t column_stride, batch_stride = 0;
  bool is_transposed = false;
};

// result = scale * left * right, for each of `batch` sets. Sums are taken in single precision.
template <class T>
struct Product {
  size_t rows, columns, depth;
  Factor<T> left, right;
  T* result;
  size_t column_stride, batch_stride = 0, batch = 1;
  float scale = 1;
};

// What the host does while it would otherwise wait for a device. It may be empty.
using Meanwhile = std::function<void()>;

// A processor with memory of its own. It does what it is given in order, while the host goes on.
class Device {
 public:
  virtual ~Device() = default;

  // Throws InputError if there is no room.
  void* claim(size_t bytes);
  virtual void release(void* memory) noexcept = 0;
  // The source may be reused at once.
  virtual void upload(const void* from, size_t bytes, void* to) = 0;
  // Waits for all earlier work, but not for what `meanwhile` adds, which must not be a download.
  virtual void download(const void* from, size_t bytes, void* to, const Meanwhile& meanwhile) = 0;

  // Calls the kernel with every pair of indices. Neighbours in the first should touch neighbouring
  // memory.
  virtual void launch(size_t first_count, size_t second_count, const kernel::Any& kernel) = 0;
  virtual void multiply(const Product<float>& product) = 0;
  virtual void multiply(const Product<kernel::Half>& product) = 0;

  // Whether a product may round its inputs to 11 bits, which lets tensor cores do it.
  bool may_round = false;

 private:
  // Null if there is no room.
  virtual void* allocate(size_t bytes) = 0;
};

// The first GPU that CUDA shows. Throws InputError if there is none, or the build has no CUDA.
std::unique_ptr<Device> open_cuda();
// Throws that error. nvcc cannot compile the fmt library, so nothing included here may need it.
[[noreturn]] void refuse_device(const std::string& reason);

// An array in a device's memory. The device must outlive it.
template <class T>
class DeviceArray {
 public:
  // Throws InputError if there is no room.
  DeviceArray(Device& device, size_t size)
      : size_(size), values_(static_cast<T*>(device.claim(size * sizeof(T))), {&device}) {}

  size_t size() const { return size_; }
  T* data() const { return values_.get(); }

  void upload(std::span<const T> values, size_t first = 0) {
    if (!values.empty()) device().upload(values.data(), values.size_bytes(), data() + first);
  }
  Buffer<T> download(size_t first, size_t count, const Meanwhile& meanwhile = {}) const {
    Buffer<T> values(count);
    device().download(data() + first, count * sizeof(T), values.data(), meanwhile);
    return values;
  }
  Buffer<T> download() const { return download(0, size_); }

  void transfer(State& state) {
    Buffer<T> values = download();
    state.same_size(values);
    if (state.is_loading()) upload(values);
  }

 private:
  struct Release {
    Device* device;
    void operator()(T* memory) const { device->release(memory); }
  };

  Device& device() const { return *values_.get_deleter().device; }

  size_t size_;
  std::unique_ptr<T, Release> values_;
};

}  // namespace ratoon
