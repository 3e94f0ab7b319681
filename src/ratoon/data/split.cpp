#include "ratoon/data/split.h"

#include <algorithm>
#include <array>
#include <cmath>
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
  const auto rest = std::ranges::stable_partition(order, [&](uint32_t i) { return is_taken[i]; });
  return {examples.at(rest), examples.at(std::span(order.begin(), rest.begin()))};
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

Split split_last(const Examples& examples, size_t count, const std::function<double(size_t)>& rank,
                 Random& random) {
  std::vector<std::pair<double, uint32_t>> keyed(examples.size());
  for (uint32_t i = 0; i < keyed.size(); ++i) {
    const double value = rank(examples.rows[i]);
    keyed[i] = {std::isnan(value) ? -HUGE_VAL : value, i};
  }
  std::ranges::sort(keyed);
  size_t cut = keyed.size() - std::min(count, keyed.size() - 1);
  const auto parts_equals = [&] {
    return cut > 0 && cut < keyed.size() && keyed[cut - 1].first == keyed[cut].first;
  };
  while (parts_equals()) --cut;
  if (cut == 0) {
    for (cut = 1; parts_equals();) ++cut;
    if (cut == keyed.size())
      throw InputError("--split-by names a column that is the same in every row");
  }
  std::array<std::vector<uint32_t>, 2> places;
  for (size_t i = 0; i < keyed.size(); ++i) places[i >= cut].push_back(keyed[i].second);
  random.shuffle(places[0]);
  return {examples.at(places[0]), examples.at(places[1])};
}

Examples draw_evenly(const Examples& examples, size_t per_class, Random& random) {
  std::array<size_t, kMaxClasses> quota;
  quota.fill(per_class);
  return split_by_quota(examples, quota, random).taken;
}

}  // namespace ratoon
