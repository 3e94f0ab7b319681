#include "ratoon/data/encode/scales.h"

#include <algorithm>
#include <bitset>
#include <cfloat>
#include <numeric>
#include <utility>

namespace ratoon {
namespace {

constexpr size_t kBins = 256;
// Among fewer numbers than bins, each has its own.
constexpr size_t kFewestForTails = kBins;
// The bulk of the numbers leaves out a twentieth at each end.
constexpr size_t kTailOneIn = 20;
constexpr int kLastStep = 63;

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

Scale quantile_scale(std::span<const double> sorted, size_t bins) {
  std::vector<Run> runs = runs_of(sorted);
  // A very common value needs just one bin, and must not use up the share of many.
  const size_t most = 1 + 2 * runs.size() / kBins;
  size_t left = 0;
  for (Run& run : runs)
    left += run.count = std::min(run.count, std::max(most, sorted.size() / kBins));

  Scale scale;
  std::vector<double> rounded;
  for (size_t i = 0, in_bin = 0; i + 1 < runs.size() && scale.cuts.size() + 1 < bins; ++i) {
    in_bin += runs[i].count;
    const size_t bins_left = bins - scale.cuts.size();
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

Tails::Tails(std::span<const double> sorted) {
  if (sorted.size() < kFewestForTails) return;
  low_ = sorted[sorted.size() / kTailOneIn];
  high_ = sorted[sorted.size() - 1 - sorted.size() / kTailOneIn];
  if (low_ == high_) {  // Nearly all are one number, so the bulk is that of the distinct ones.
    const std::vector<Run> runs = runs_of(sorted);
    const size_t skipped = divide_rounding_up(runs.size(), kTailOneIn);
    if (runs.size() <= kTailOneIn) return;
    low_ = std::min(low_, runs[skipped].value);
    high_ = std::max(high_, runs[runs.size() - 1 - skipped].value);
  }
  if (high_ > low_) span_ = high_ - low_;
}

void Tails::add(double number) {
  if (!is_extreme(number)) return;
  const double spans = std::max(number - high_, low_ - number) / span_;
  steps_[number > high_] |= uint64_t{2} << std::clamp(std::ilogb(spans), 0, kLastStep - 1);
}

std::vector<double> Tails::cuts(int side, bool needs_doubles) const {
  std::vector<double> cuts;
  for (int step = 1, before = 0; step <= kLastStep; ++step) {
    if ((steps_[side > 0] >> step & 1) == 0) continue;
    const int middle = (std::exchange(before, step) + step - 1) / 2;
    const double cut = (side > 0 ? high_ : low_) + side * std::ldexp(span_, middle);
    if (std::abs(cut) <= (needs_doubles ? DBL_MAX : FLT_MAX))
      cuts.push_back(needs_doubles ? cut : static_cast<float>(cut));
  }
  std::ranges::sort(cuts);
  return cuts;
}

Scale scale_with_tails(std::span<const double> sorted) {
  Scale scale = quantile_scale(sorted);
  Tails tails(sorted);
  for (const double number : sorted) tails.add(number);
  const size_t count = tails.cuts(-1, true).size() + tails.cuts(1, true).size();
  if (count == 0 || runs_of(sorted).size() <= kBins) return scale;
  scale = quantile_scale(sorted, kBins - count);
  for (const int side : {-1, 1})
    std::ranges::copy(tails.cuts(side, scale.needs_doubles), std::back_inserter(scale.cuts));
  std::ranges::sort(scale.cuts);
  scale.cuts.erase(std::ranges::unique(scale.cuts).begin(), scale.cuts.end());
  return scale;
}

Scale linear_scale(const Scale& ranks) {
  constexpr double kReach = 1.25;  // Past each end, in spans.
  constexpr size_t kCutsPerRank = 8;
  // The outer cuts leave out a glitch, which would put all other numbers in one bin.
  const bool is_fine = ranks.cuts.size() >= kBins / 2;
  const double low = is_fine ? ranks.cuts.front() : ranks.range->lowest,
               span = (is_fine ? ranks.cuts.back() : ranks.range->highest) - low;
  const size_t count = std::min(kBins - 1, kCutsPerRank * (ranks.cuts.size() + 1));
  Scale scale{{}, ranks.needs_doubles};
  for (size_t i = 0; i < count; ++i) {
    const double cut =
        low + span * ((1 + 2 * kReach) * static_cast<double>(i) / static_cast<double>(count - 1) -
                      kReach);
    if (!(std::abs(cut) <= (scale.needs_doubles ? DBL_MAX : FLT_MAX))) return {};
    scale.cuts.push_back(scale.needs_doubles ? cut : static_cast<float>(cut));
  }
  return scale;
}

NumberRange range_of(std::span<const double> sorted, bool has_low_tail) {
  NumberRange range{std::max(sorted.front(), -DBL_MAX), std::min(sorted.back(), DBL_MAX), 0};
  std::vector<double> sizes;
  for (const double number : sorted) {
    if (number != 0 && std::isfinite(number)) sizes.push_back(std::abs(number));
  }
  if (sizes.empty() || (has_low_tail && range.lowest >= 0)) return range;
  const auto at = [&](size_t rank) {
    std::ranges::nth_element(sizes, sizes.begin() + rank);
    return sizes[rank];
  };
  const double median = at(sizes.size() / 2);
  range.tiny = std::min(at(sizes.size() / kTailOneIn), median / kTailOneIn);
  return range;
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
