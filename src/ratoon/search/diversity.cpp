#include "ratoon/search/diversity.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <numbers>
#include <numeric>

#include "ratoon/base/buffer.h"
#include "ratoon/base/bytes.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "ratoon/search/diversity.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace ratoon::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

// `genes` has a row of `width` for each member, and room for two more. For each member, `sums`
// gains its squared length, its squared distance from the mean, that distance with each gene
// divided by its deviation, and its squared distance from each of the next `partners` members.
template <class Real>
void add_sums(Real* genes, size_t members, size_t width, size_t partners, double* sums) {
  const hn::ScalableTag<Real> d;
  Real* means = genes + members * width;
  Real* weights = means + width;
  const auto share = hn::Set(d, Real{1} / members);
  for (size_t at = 0; at < width; at += hn::Lanes(d)) {
    // Sums are taken from the first member's gene, so that equal genes give exactly 0.
    const auto origin = hn::Load(d, genes + at);
    auto sum = hn::Zero(d), squares = hn::Zero(d);
    for (size_t i = 0; i < members; ++i) {
      const auto offset = hn::Load(d, genes + i * width + at) - origin;
      sum += offset;
      squares = hn::MulAdd(offset, offset, squares);
    }
    const auto mean = sum * share, variance = squares * share - mean * mean;
    hn::Store(origin + mean, d, means + at);
    hn::Store(hn::IfThenElseZero(variance > hn::Zero(d), hn::Set(d, 1) / hn::Sqrt(variance)), d,
              weights + at);
  }
  for (size_t i = 0; i < members; ++i) {
    const Real* own = genes + i * width;
    auto length = hn::Zero(d), spread = hn::Zero(d), weighted = hn::Zero(d);
    for (size_t at = 0; at < width; at += hn::Lanes(d)) {
      const auto gene = hn::Load(d, own + at), offset = gene - hn::Load(d, means + at);
      length = hn::MulAdd(gene, gene, length);
      spread = hn::MulAdd(offset, offset, spread);
      weighted = hn::MulAdd(offset * offset, hn::Load(d, weights + at), weighted);
    }
    for (const auto& sum : {length, spread, weighted})
      *sums++ += hn::GetLane(hn::SumOfLanes(d, sum));
    for (size_t step = 1; step <= partners; ++step) {
      const Real* other = genes + (i + step) % members * width;
      auto distance = hn::Zero(d);
      for (size_t at = 0; at < width; at += hn::Lanes(d)) {
        const auto offset = hn::Load(d, own + at) - hn::Load(d, other + at);
        distance = hn::MulAdd(offset, offset, distance);
      }
      *sums++ += hn::GetLane(hn::SumOfLanes(d, distance));
    }
  }
}

constexpr auto& add_float_sums = add_sums<float>;
constexpr auto& add_double_sums = add_sums<double>;

}  // namespace ratoon::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ratoon {

HWY_EXPORT(add_float_sums);
HWY_EXPORT(add_double_sums);

namespace {

constexpr size_t kRun = 32;         // Genes are sampled in runs of this many neighbours.
constexpr size_t kRunsPerPass = 8;  // So that a pass over the population stays in the cache.
constexpr size_t kShares = 4;       // Fixed, so that the order of summing is too.
constexpr size_t kOwnSums = 3;      // Before those with partners.

// Where the sampled runs start: evenly spaced from a random point.
std::vector<size_t> sample_runs(size_t dimensions, size_t genes, Random& random) {
  const size_t all = divide_rounding_up(dimensions, kRun);
  std::vector<size_t> starts(std::min(all, divide_rounding_up(genes, kRun)));
  const size_t shift = random.below(all);
  for (size_t i = 0; i < starts.size(); ++i) starts[i] = (i * all + shift) / starts.size() * kRun;
  return starts;
}

template <class Real>
std::vector<double> sum_over_runs(std::span<const Real* const> members, size_t dimensions,
                                  std::span<const size_t> starts, size_t partners,
                                  Workers& workers) {
  const size_t passes = divide_rounding_up(starts.size(), kRunsPerPass);
  std::vector<std::vector<double>> sums(std::min(kShares, passes));
  workers.for_each(sums.size(), [&](size_t share, size_t /*worker*/) {
    sums[share].resize(members.size() * (kOwnSums + partners));
    Buffer<Real> genes((members.size() + 2) * std::min(kRunsPerPass, starts.size()) * kRun);
    for (size_t pass = share; pass < passes; pass += sums.size()) {
      const auto rest = starts.subspan(pass * kRunsPerPass);
      const auto runs = rest.first(std::min(kRunsPerPass, rest.size()));
      Real* to = genes.data();
      for (const Real* member : members) {
        for (const size_t start : runs) {
          if (start + kRun <= dimensions) {
            std::memcpy(to, member + start, kRun * sizeof(Real));
          } else {
            std::fill(std::copy(member + start, member + dimensions, to), to + kRun, 0);
          }
          to += kRun;
        }
      }
      const size_t width = runs.size() * kRun;
      if constexpr (std::is_same_v<Real, float>) {
        HWY_DYNAMIC_DISPATCH(add_float_sums)
        (genes.data(), members.size(), width, partners, sums[share].data());
      } else {
        HWY_DYNAMIC_DISPATCH(add_double_sums)
        (genes.data(), members.size(), width, partners, sums[share].data());
      }
    }
  });
  for (size_t share = 1; share < sums.size(); ++share) {
    std::ranges::transform(sums[0], sums[share], sums[0].begin(), std::plus());
  }
  return std::move(sums[0]);
}

// By the law of cosines. A vector of length 0 is at a right angle to every other.
double cosine_dissimilarity(double a, double b, double squared_distance) {
  if (a * b == 0) return squared_distance > 0 ? 1 : 0;
  return std::clamp((squared_distance - (a - b) * (a - b)) / (2 * a * b), 0.0, 2.0);
}

}  // namespace

template <class Real>
Diversity::Diversity(std::span<const Real* const> members, size_t dimensions,
                     DiversitySample sample, Random& random, Workers& workers) {
  const size_t count = members.size(), partners = std::min(sample.partners, count - 1);
  // Neighbours in a shuffled ring are the sampled pairs.
  std::vector<size_t> ring(count);
  std::iota(ring.begin(), ring.end(), 0);
  random.shuffle(ring);
  std::vector<const Real*> shuffled(count);
  for (size_t i = 0; i < count; ++i) shuffled[i] = members[ring[i]];
  const std::vector<size_t> starts = sample_runs(dimensions, sample.genes, random);
  const auto sums = sum_over_runs<Real>(shuffled, dimensions, starts, partners, workers);
  double genes = 0;
  for (const size_t start : starts) genes += std::min(kRun, dimensions - start);

  for (auto& values : contributions_) values.resize(count);
  const auto add = [&](Measure measure, size_t place, double value) {
    contributions_[static_cast<size_t>(measure)][ring[place]] += value;
  };
  const size_t stride = kOwnSums + partners;
  for (size_t i = 0; i < count; ++i) {
    const double* own = &sums[i * stride];
    add(Measure::kVariance, i, own[1] / genes);
    add(Measure::kDeviation, i, own[2] / genes);
    for (size_t step = 0; step < partners; ++step) {
      const size_t other = (i + 1 + step) % count;
      const double a = std::sqrt(own[0]), b = std::sqrt(sums[other * stride]);
      const double squared = own[kOwnSums + step], cosine = cosine_dissimilarity(a, b, squared);
      const double distance = std::sqrt(squared * dimensions / genes);
      const double joint =
          (std::acos(1 - cosine) / std::numbers::pi + (a == b ? 0 : std::abs(a - b) / (a + b))) / 2;
      const double share = 0.5 / partners;
      for (const size_t place : {i, other}) {
        add(Measure::kEuclidean, place, share * distance);
        add(Measure::kCosine, place, share * cosine);
        add(Measure::kJoint, place, share * joint);
      }
    }
  }
}

template Diversity::Diversity(std::span<const float* const>, size_t, DiversitySample, Random&,
                              Workers&);
template Diversity::Diversity(std::span<const double* const>, size_t, DiversitySample, Random&,
                              Workers&);

double Diversity::overall(Measure measure) const {
  const auto values = contributions(measure);
  return values.empty() ? NAN : std::accumulate(values.begin(), values.end(), 0.0) / values.size();
}

double Diversity::memory(size_t population, size_t dimensions, DiversitySample sample) {
  if (sample.genes == 0) return 0;
  const size_t width = std::min(dimensions + kRun, kRunsPerPass * kRun);
  const size_t per_member = width + kOwnSums + std::min(sample.partners, population);
  return static_cast<double>(population) * per_member * sizeof(double) *
         std::min(kShares, divide_rounding_up(dimensions, width));
}

}  // namespace ratoon
#endif
