#include "ratoon/data/split.h"

#include <algorithm>
#include <array>
#include <numeric>

namespace ratoon {
namespace {

// Takes each class's quota at random.
Split split_by_quota(const Examples& examples, std::array<size_t, kMaxClasses> quota,
                     Random& random) {
  std::vector<uint32_t> order(examples.size());
  std::iota(order.begin(), order.end(), 0);
  random.shuffle(order);
  std::vector<bool> is_taken(examples.size());
  for (const uint32_t index : order) {
    size_t& left = quota[examples.labels[index]];
    is_taken[index] = left > 0;
    if (left > 0) --left;
  }

  random.shuffle(order);
  Split split;
  split.rest.width = split.taken.width = examples.width;
  for (const uint32_t index : order) {
    (is_taken[index] ? split.taken : split.rest)
        .add(examples.inputs[index], examples.labels[index]);
  }
  return split;
}

}  // namespace

Split split_by_class(const Examples& examples, size_t count, Random& random) {
  std::array<size_t, kMaxClasses> quota{};
  for (const uint8_t label : examples.labels) ++quota[label];
  // Rounding the running total, not each class, makes the quotas add up to `count`.
  size_t seen = 0;
  for (size_t& size : quota) {
    if (size == 0) continue;
    const size_t before = seen * count / examples.size();
    seen += size;
    size = std::min(size - 1, seen * count / examples.size() - before);
  }
  return split_by_quota(examples, quota, random);
}

Examples draw_evenly(const Examples& examples, size_t per_class, Random& random) {
  std::array<size_t, kMaxClasses> quota;
  quota.fill(per_class);
  return split_by_quota(examples, quota, random).taken;
}

}  // namespace ratoon
