#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <optional>

#include "ratoon/base/ranks.h"

namespace ratoon {

// The threads and ranks of one run. Which thread takes which item varies, so a result must depend
// on the item's index alone.
class Workers {
 public:
  using Task = std::function<void(size_t item, size_t worker)>;

  // Without a count, one thread for each core that the process may use and no other rank needs.
  explicit Workers(std::optional<size_t> threads = std::nullopt, Ranks& ranks = Ranks::alone());
  ~Workers();

  size_t count() const { return count_; }
  Ranks& ranks() const { return ranks_; }

  // Calls task(item, worker) for each item below `items`, and passes on the first exception.
  // `worker` is below count() and picks scratch memory. A task must not call for_each.
  void for_each(size_t items, const Task& task);
  // The same, but the ranks take the items in turn, and all must call it. `result` then saves what
  // an item has yielded on its own rank, and loads that on the others.
  void share_out(size_t items, const Task& task,
                 const std::function<void(size_t item, State&)>& result);

 private:
  struct Arena;
  Ranks& ranks_;
  size_t count_;
  std::unique_ptr<Arena> arena_;
  State outbox_;
};

// While it lives, this thread calls `beat` before each item that it takes in any for_each. By
// throwing, `beat` cuts long work short.
class Heartbeat {
 public:
  explicit Heartbeat(std::function<void()> beat);
  Heartbeat(const Heartbeat&) = delete;
  ~Heartbeat();

 private:
  std::function<void()> outer_;
};

}  // namespace ratoon
