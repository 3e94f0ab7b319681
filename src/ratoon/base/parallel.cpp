#include "ratoon/base/parallel.h"

#include <tbb/global_control.h>
#include <tbb/info.h>
#include <tbb/parallel_for.h>
#include <tbb/task_arena.h>

#include <algorithm>
#include <atomic>
#include <thread>
#include <utility>

namespace ratoon {
namespace {

thread_local std::function<void()> heartbeat;

size_t core_count() { return tbb::info::default_concurrency(); }

size_t usual_threads(const Ranks& ranks) {
  if (ranks.neighbours() == 1) return core_count();
  return std::clamp<size_t>(std::thread::hardware_concurrency() / ranks.neighbours(), 1,
                            core_count());
}

}  // namespace

Heartbeat::Heartbeat(std::function<void()> beat)
    : outer_(std::exchange(heartbeat, std::move(beat))) {}
Heartbeat::~Heartbeat() { heartbeat = std::move(outer_); }

struct Workers::Arena {
  explicit Arena(size_t threads)
      : allowance(tbb::global_control::max_allowed_parallelism, std::max(threads, core_count())),
        arena(static_cast<int>(threads)) {}

  tbb::global_control allowance;  // TBB otherwise gives no more threads than there are cores.
  tbb::task_arena arena;
};

Workers::Workers(std::optional<size_t> threads, Ranks& ranks)
    : ranks_(ranks),
      count_(threads ? *threads : usual_threads(ranks)),
      arena_(count_ > 1 ? std::make_unique<Arena>(count_) : nullptr) {}

Workers::~Workers() = default;

void Workers::for_each(size_t items, const Task& task) {
  const auto take = [&](size_t item, size_t worker) {
    if (heartbeat) heartbeat();
    task(item, worker);
  };
  if (count_ == 1 || items <= 1) {
    for (size_t item = 0; item < items; ++item) take(item, 0);
    return;
  }
  // Items are few and of uneven cost, so each thread takes the next one when it is free.
  std::atomic<size_t> next = 0;
  const auto work = [&](size_t worker) {
    try {
      for (size_t item = next++; item < items; item = next++) take(item, worker);
    } catch (...) {
      next = items;
      throw;
    }
  };
  arena_->arena.execute([&] { tbb::parallel_for(size_t{0}, std::min(count_, items), work); });
}

void Workers::share_out(size_t items, const Task& task,
                        const std::function<void(size_t, State&)>& result) {
  const size_t step = ranks_.count(), own = ranks_.index();
  if (step == 1) return for_each(items, task);
  for_each((items + step - 1 - own) / step,
           [&](size_t turn, size_t worker) { task(own + turn * step, worker); });
  outbox_.clear();
  for (size_t item = own; item < items; item += step) result(item, outbox_);
  for (size_t rank = 0; const ByteView results : ranks_.gather(outbox_.saved())) {
    State loaded(results);
    for (size_t item = rank; rank != own && item < items; item += step) result(item, loaded);
    ++rank;
  }
}

}  // namespace ratoon
