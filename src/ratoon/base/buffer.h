#pragma once

#include <cstddef>
#include <new>
#include <utility>
#include <vector>

namespace ratoon {

void* allocate_aligned(size_t bytes);
void free_aligned(void* memory, size_t bytes) noexcept;

template <class T>
struct BufferAllocator {
  using value_type = T;

  BufferAllocator() = default;
  template <class U>
  BufferAllocator(const BufferAllocator<U>& /*other*/) {}

  T* allocate(size_t count) { return static_cast<T*>(allocate_aligned(count * sizeof(T))); }
  void deallocate(T* memory, size_t count) { free_aligned(memory, count * sizeof(T)); }

  template <class U>
  void construct(U* place) {
    ::new (place) U;
  }

  bool operator==(const BufferAllocator&) const = default;
};

// An array for kernels: aligned for any SIMD vector, and on huge pages when it is large.
// `Buffer<T>(n)` and `resize(n)` leave numbers uninitialised; pass a value to fill them.
template <class T>
using Buffer = std::vector<T, BufferAllocator<T>>;

}  // namespace ratoon
