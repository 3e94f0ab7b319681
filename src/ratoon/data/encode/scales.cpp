#include "ratoon/data/encode/scales.h"

#include <algorithm>
#include <bitset>
#include <cfloat>
#include <numeric>
#include <utility>

namespace ratoon {
namespace {

constexpr size_t kBins = 256;

struct Run {
  double value;
  size_t count;
};

std::vector<Run> runs_of(std::span<const double> sorted) {
  std::vector<Run> runs;
  for (const double number : sorted) {
    const double value = std::clamp(number, -DBL_MAX, DBL_MAX);
    if (runs.empty() || runs.back().value != value) runs.push_back({value, 0});
    ++runs.back().count;
  }
  return runs;
}

}  // namespace

Scale quantile_scale(std::span<const double> sorted) {
  std::vector<Run> runs = runs_of(sorted);
  // A very common value needs just one bin, and must not use up the share of many.
  const size_t most = 1 + 2 * runs.size() / kBins;
  size_t left = 0;
  for (Run& run : runs)
    left += run.count = std::min(run.count, std::max(most, sorted.size() / kBins));

  Scale scale;
  std::vector<double> rounded;
  for (size_t i = 0, in_bin = 0; i + 1 < runs.size() && scale.cuts.size() + 1 < kBins; ++i) {
    in_bin += runs[i].count;
    const size_t bins_left = kBins - scale.cuts.size();
    if (in_bin * bins_left < left && runs.size() - i > bins_left) continue;
    left -= std::exchange(in_bin, 0);
    const double below = runs[i].value, above = runs[i + 1].value,
                 middle = std::midpoint(below, above);
    scale.cuts.push_back(middle < above ? middle : below);
    const auto cut = static_cast<float>(middle);
    if (static_cast<float>(below) <= cut && cut < static_cast<float>(above) &&
        std::abs(cut) <= FLT_MAX) {
      rounded.push_back(cut);
    }
  }
  scale.needs_doubles = 10 * rounded.size() < 9 * scale.cuts.size();
  if (!scale.needs_doubles) scale.cuts = std::move(rounded);
  return scale;
}

bool suits(const Scale& scale, std::span<const double> sorted) {
  const std::vector<Run> runs = runs_of(sorted);
  if (runs.size() < 2) return true;
  std::bitset<kBins> is_used;
  for (const Run& run : runs) is_used.set(scale.level(run.value));
  return scale.level(sorted.back()) - scale.level(sorted.front()) >= 32 &&
         8 * is_used.count() >= std::min(runs.size(), kBins);
}

}  // namespace ratoon
