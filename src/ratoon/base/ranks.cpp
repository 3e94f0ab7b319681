#include "ratoon/base/ranks.h"

#include <algorithm>

namespace ratoon {

Ranks& Ranks::alone() {
  static struct : Ranks {
    std::vector<ByteView> gather(ByteView own) override { return {own}; }
  } only;
  return only;
}

bool Ranks::any(bool holds_here) {
  if (count_ == 1) return holds_here;
  return !std::ranges::all_of(gather(bytes_of(holds_here ? "!" : "")), &ByteView::empty);
}

}  // namespace ratoon
