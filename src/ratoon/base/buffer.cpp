#include "ratoon/base/buffer.h"

#include <sys/mman.h>

namespace ratoon {
namespace {

constexpr size_t kCacheLine = 64;
constexpr size_t kHugePage = size_t{2} << 20;

std::align_val_t alignment_for(size_t bytes) {
  return std::align_val_t{bytes >= kHugePage ? kHugePage : kCacheLine};
}

}  // namespace

void* allocate_aligned(size_t bytes) {
  void* memory = ::operator new(bytes, alignment_for(bytes));
#ifdef MADV_HUGEPAGE
  if (bytes >= kHugePage) madvise(memory, bytes, MADV_HUGEPAGE);  // Advice only: it may fail.
#endif
  return memory;
}

void free_aligned(void* memory, size_t bytes) noexcept {
  ::operator delete(memory, alignment_for(bytes));
}

}  // namespace ratoon
