#include "ratoon/base/parallel.h"

#include <pthread.h>
#include <tbb/global_control.h>
#include <tbb/info.h>
#include <tbb/parallel_for.h>
#include <tbb/task_arena.h>

#include <algorithm>
#include <atomic>
#include <future>
#include <utility>

#include "ratoon/base/cores.h"

namespace ratoon {
namespace {

thread_local std::function<void()> heartbeat;

// A forked child has none of its parent's threads, but TBB goes on counting on them. So they are
// ended before a fork, and each side starts its own when it next needs them. That fails while
// another thread holds on to TBB, and the child must then do without it.
std::atomic<bool> has_ended_tbb = false, is_tbb_lost = false;

void guard_forks() {
  const auto before = [] {
    if (is_tbb_lost) return;
    tbb::task_scheduler_handle scheduler{tbb::attach()};
    has_ended_tbb = tbb::finalize(scheduler, std::nothrow);
  };
  const auto in_child = [] { is_tbb_lost = is_tbb_lost || !has_ended_tbb; };
  [[maybe_unused]] static const int once = pthread_atfork(before, nullptr, in_child);
}

void run_on_new_threads(size_t count, const std::function<void(size_t)>& work) {
  std::vector<std::future<void>> others;
  for (size_t i = 1; i < count; ++i) others.push_back(std::async(std::launch::async, work, i));
  work(0);
  for (std::future<void>& other : others) other.get();
}

}  // namespace

Heartbeat::Heartbeat(std::function<void()> beat)
    : outer_(std::exchange(heartbeat, std::move(beat))) {}
Heartbeat::~Heartbeat() { heartbeat = std::move(outer_); }

struct Workers::Arena {
  explicit Arena(size_t threads)
      : allowance(tbb::global_control::max_allowed_parallelism,
                  std::max<size_t>(threads, tbb::info::default_concurrency())),
        arena(static_cast<int>(threads)) {
    guard_forks();
  }

  tbb::global_control allowance;  // TBB otherwise gives no more threads than there are cores.
  tbb::task_arena arena;
};

Workers::Workers(std::optional<size_t> threads, Ranks& ranks)
    : ranks_(ranks),
      count_(threads ? *threads : usable_cores(ranks.neighbours())),
      arena_(count_ > 1 && !is_tbb_lost ? std::make_unique<Arena>(count_) : nullptr) {}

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
  if (is_tbb_lost) return run_on_new_threads(std::min(count_, items), work);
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
