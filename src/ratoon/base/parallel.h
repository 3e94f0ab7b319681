#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <optional>

namespace ratoon {

// The threads of one run. Which thread takes which item varies, so a result must depend on the
// item's index alone.
class Workers {
 public:
  // Without a count, one thread for each core that the process may use.
  explicit Workers(std::optional<size_t> threads = std::nullopt);
  ~Workers();

  size_t count() const { return count_; }

  // Calls task(item, worker) for each item below `items`, and passes on the first exception.
  // `worker` is below count() and picks scratch memory. A task must not call for_each.
  void for_each(size_t items, const std::function<void(size_t item, size_t worker)>& task);

 private:
  struct Arena;
  size_t count_;
  std::unique_ptr<Arena> arena_;
};

}  // namespace ratoon
