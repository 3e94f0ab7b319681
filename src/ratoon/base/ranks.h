#pragma once

#include <vector>

#include "ratoon/base/error.h"
#include "ratoon/base/state.h"

namespace ratoon {

// The processes that carry out one run together. Each holds the whole state and takes the same
// steps, so all must make the same calls in the same order, from one thread.
class Ranks {
 public:
  virtual ~Ranks() = default;

  // A process on its own.
  static Ranks& alone();

  size_t count() const { return count_; }
  size_t index() const { return index_; }
  // Only the leader writes files.
  bool leads() const { return index_ == 0; }
  // How many of them may run on this one's cores.
  size_t neighbours() const { return neighbours_; }
  // How many bytes all have given to gather() so far.
  size_t bytes_exchanged() const { return bytes_exchanged_; }

  // What each rank gave, in their order. The views last until the next call.
  virtual std::vector<ByteView> gather(ByteView own) = 0;

  // Gives every rank the leader's values.
  template <class... Fields>
  void follow_leader(Fields&... fields) {
    if (count_ == 1) return;
    State saved;
    if (leads()) saved(fields...);
    State loaded(gather(saved.saved()).front());
    loaded(fields...);
  }

  bool any(bool holds_here);

 protected:
  size_t count_ = 1, index_ = 0, neighbours_ = 1, bytes_exchanged_ = 0;
};

}  // namespace ratoon
