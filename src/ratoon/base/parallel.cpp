#include "ratoon/base/parallel.h"

#include <tbb/global_control.h>
#include <tbb/info.h>
#include <tbb/parallel_for.h>
#include <tbb/task_arena.h>

#include <algorithm>
#include <atomic>

namespace ratoon {
namespace {

size_t core_count() { return tbb::info::default_concurrency(); }

}  // namespace

struct Workers::Arena {
  explicit Arena(size_t threads)
      : allowance(tbb::global_control::max_allowed_parallelism, std::max(threads, core_count())),
        arena(static_cast<int>(threads)) {}

  tbb::global_control allowance;  // TBB otherwise gives no more threads than there are cores.
  tbb::task_arena arena;
};

Workers::Workers(std::optional<size_t> threads)
    : count_(threads ? *threads : core_count()),
      arena_(count_ > 1 ? std::make_unique<Arena>(count_) : nullptr) {}

Workers::~Workers() = default;

void Workers::for_each(size_t items, const std::function<void(size_t, size_t)>& task) {
  if (count_ == 1 || items <= 1) {
    for (size_t item = 0; item < items; ++item) task(item, 0);
    return;
  }
  // Items are few and of uneven cost, so each thread takes the next one when it is free.
  std::atomic<size_t> next = 0;
  const auto work = [&](size_t worker) {
    for (size_t item = next++; item < items; item = next++) task(item, worker);
  };
  arena_->arena.execute([&] { tbb::parallel_for(size_t{0}, std::min(count_, items), work); });
}

}  // namespace ratoon
