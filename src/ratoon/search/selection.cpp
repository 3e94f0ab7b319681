#include "ratoon/search/selection.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <limits>
#include <numeric>
#include <string_view>
#include <unordered_map>

#include "ratoon/search/space.h"

namespace ratoon {
namespace {

double comparable(double loss) { return std::isfinite(loss) ? loss : kInfinity; }

Indices all_below(size_t count) {
  Indices indices(count);
  std::iota(indices.begin(), indices.end(), 0);
  return indices;
}

// From here on, a sort's mispredicted branches cost more than a radix sort's tables.
constexpr size_t kLeastRadixSorted = 256;

// Stable, a byte at a time from the lowest. A byte that all losses share takes no pass.
Indices radix_sorted(Indices order, std::span<const double> losses) {
  std::vector<uint64_t> keys(losses.size());
  uint64_t varying = 0;
  for (size_t i = 0; i < keys.size(); ++i) {
    const double loss = comparable(losses[i]);
    const auto size = std::bit_cast<uint64_t>(std::abs(loss));
    keys[i] = (uint64_t{1} << 63) + (loss < 0 ? -size : size);
    varying |= keys[i] ^ keys[0];
  }
  Indices sorted(order.size());
  for (unsigned shift = 0; shift < 64; shift += 8) {
    const auto digit = [&](uint64_t key) { return static_cast<uint8_t>(key >> shift); };
    if (digit(varying) == 0) continue;
    std::array<uint32_t, 256> starts{};
    for (const uint64_t key : keys) ++starts[digit(key)];
    std::exclusive_scan(starts.begin(), starts.end(), starts.begin(), 0U);
    for (const uint32_t member : order) sorted[starts[digit(keys[member])]++] = member;
    order.swap(sorted);
  }
  return order;
}

// The members that pass, or all of them if none does.
template <class Test>
Indices eligible(size_t members, Test is_valid) {
  Indices indices = all_below(members);
  std::erase_if(indices, [&](uint32_t member) { return !is_valid(member); });
  return indices.empty() ? all_below(members) : indices;
}

Indices eligible(std::span<const double> losses) {
  return eligible(losses.size(), [&](size_t member) { return std::isfinite(losses[member]); });
}

// Members with equal errors on every case stand or fall together, so each group is filtered once.
std::vector<Indices> group_equal_rows(std::span<const float> errors, size_t cases) {
  const auto row = [&](size_t member) { return errors.subspan(member * cases, cases); };
  const auto is_valid = [&](size_t member) {
    return std::ranges::all_of(row(member), [](float error) { return std::isfinite(error); });
  };
  std::vector<Indices> groups;
  std::unordered_map<std::string_view, size_t> group_of;
  for (const uint32_t member : eligible(errors.size() / cases, is_valid)) {
    const std::string_view bytes(reinterpret_cast<const char*>(row(member).data()),
                                 row(member).size_bytes());
    const auto [entry, is_new] = group_of.try_emplace(bytes, groups.size());
    if (is_new) groups.emplace_back();
    groups[entry->second].push_back(member);
  }
  return groups;
}

}  // namespace

size_t count_invalid(std::span<const double> losses) {
  return std::ranges::count_if(losses, [](double loss) { return !std::isfinite(loss); });
}

Indices ranking(std::span<const double> losses) {
  Indices order = all_below(losses.size());
  if (std::ranges::is_sorted(losses, {}, comparable)) return order;
  if (losses.size() >= kLeastRadixSorted) return radix_sorted(std::move(order), losses);
  std::ranges::sort(order, {}, [&](uint32_t i) { return std::pair(comparable(losses[i]), i); });
  return order;
}

std::vector<double> centred_ranks(std::span<const double> losses) {
  const Indices order = ranking(losses);
  std::vector<double> ranks(losses.size());
  if (losses.size() < 2) return ranks;
  for (size_t first = 0, end = 0; first < order.size(); first = end) {
    const double loss = comparable(losses[order[first]]);
    while (end < order.size() && comparable(losses[order[end]]) == loss) ++end;
    const double rank = 0.5 * static_cast<double>(first + end - 1) / (order.size() - 1) - 0.5;
    for (size_t place = first; place < end; ++place) ranks[order[place]] = rank;
  }
  return ranks;
}

size_t members_in_share(double share, size_t population) {
  return share > 0 ? std::clamp<size_t>(std::llround(share * population), 1, population) : 0;
}

size_t hold_tournament(std::span<const double> losses, std::span<const uint32_t> entrants,
                       size_t size, Random& random) {
  size_t winner = random.below(entrants.size());
  for (size_t round = 1; round < size; ++round) {
    const size_t rival = random.below(entrants.size());
    if (comparable(losses[entrants[rival]]) < comparable(losses[entrants[winner]])) winner = rival;
  }
  return winner;
}

Indices select_by_truncation(std::span<const double> losses, double share, size_t count,
                             Random& random) {
  Indices pool = all_below(losses.size()), chosen(count);
  random.shuffle(pool);  // Members that tie at the cut have equal chances.
  std::ranges::stable_sort(pool, {}, [&](uint32_t member) { return comparable(losses[member]); });
  pool.resize(
      std::clamp<size_t>(members_in_share(share, losses.size()), 1, eligible(losses).size()));
  for (uint32_t& member : chosen) member = random.pick(pool);
  return chosen;
}

Indices select_by_tournament(std::span<const double> losses, size_t size, size_t count,
                             Random& random) {
  const Indices entrants = eligible(losses);
  Indices chosen(count);
  for (uint32_t& member : chosen) {
    member = entrants[hold_tournament(losses, entrants, size, random)];
  }
  return chosen;
}

Indices select_in_proportion(std::span<const double> losses, double worst, size_t count,
                             Random& random) {
  std::vector<double> running(losses.size());
  double total = 0;
  for (size_t i = 0; i < losses.size(); ++i) {
    running[i] = total += std::max(0.0, worst - comparable(losses[i]));
  }
  if (!std::isnormal(total)) return select_by_tournament(losses, 1, count, random);
  Indices chosen(count);
  for (uint32_t& member : chosen) {
    member = std::ranges::upper_bound(running, random.uniform() * total) - running.begin();
  }
  return chosen;
}

Indices select_by_lexicase(std::span<const float> errors, size_t cases, size_t count,
                           Random& random) {
  const std::vector<Indices> groups = group_equal_rows(errors, cases);
  std::vector<float> by_case(cases * groups.size());
  for (size_t group = 0; group < groups.size(); ++group) {
    for (size_t at = 0; at < cases; ++at) {
      by_case[at * groups.size() + group] = comparable(errors[groups[group][0] * cases + at]);
    }
  }
  const auto keep_best = [&](Indices& left, size_t at) {
    const float* error = &by_case[at * groups.size()];
    float least = std::numeric_limits<float>::infinity();
    for (const uint32_t group : left) least = std::min(least, error[group]);
    std::erase_if(left, [&](uint32_t group) { return error[group] > least; });
  };
  // The first case filters the whole population, so its result is kept.
  std::vector<Indices> best_on(cases);
  Indices order = all_below(cases), left, chosen(count);
  for (uint32_t& member : chosen) {
    for (size_t used = 0; used == 0 || (used < cases && left.size() > 1); ++used) {
      std::swap(order[used], order[used + random.below(cases - used)]);
      if (used > 0) {
        keep_best(left, order[used]);
        continue;
      }
      Indices& best = best_on[order[0]];
      if (best.empty()) keep_best(best = all_below(groups.size()), order[0]);
      left = best;
    }
    member = random.pick(groups[random.pick(left)]);
  }
  return chosen;
}

}  // namespace ratoon
