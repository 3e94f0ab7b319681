#include "ratoon/search/breeding.h"

#include <algorithm>
#include <cmath>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "ratoon/search/breeding.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace ratoon::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

// A block of the child is mutated while crossover has left it in the first-level cache.
constexpr size_t kBlock = 1024;
static_assert(kMutationSegment % kBlock == 0);
constexpr size_t kWordBits = 32;

// Two parents need one random bit for each gene.
template <class Real>
void cross_two(const Real* mother, const Real* father, Noise noise, size_t first, size_t count,
               size_t ahead, Real* child) {
  const hn::ScalableTag<Real> d;
  uint32_t words[kBlock / kWordBits];
  noise.bits(first / kWordBits, words);
  size_t i = 0;
  for (; i + hn::Lanes(d) <= count; i += hn::Lanes(d)) {
    // The population is larger than the caches. The next block arrives while this one is mutated.
    for (const Real* genes : {mother, father, static_cast<const Real*>(child)}) {
      __builtin_prefetch(genes + i + ahead);
    }
    const uint64_t bits = words[i / kWordBits] >> (i % kWordBits);
    const auto from_father = hn::LoadMaskBits(d, reinterpret_cast<const uint8_t*>(&bits));
    hn::StoreU(hn::IfThenElse(from_father, hn::LoadU(d, father + i), hn::LoadU(d, mother + i)), d,
               child + i);
  }
  for (; i < count; ++i) {
    child[i] = (words[i / kWordBits] >> (i % kWordBits) & 1) != 0 ? father[i] : mother[i];
  }
}

template <class Real>
void cross_many(std::span<const Real* const> parents, Noise noise, size_t first, size_t count,
                Real* child) {
  // With more parents than this, fetching each gene alone is faster than reading them all.
  constexpr size_t kMostBlended = 16;
  const hn::ScalableTag<Real> d;
  float draws[kBlock];
  noise.draw(Noise::Law::kUniform, first, std::span(draws, count));
  HWY_ALIGN Real picks[kBlock];
  for (size_t i = 0; i < count; ++i) picks[i] = draws[i] * static_cast<float>(parents.size());
  size_t i = 0;
  for (; parents.size() <= kMostBlended && i + hn::Lanes(d) <= count; i += hn::Lanes(d)) {
    const auto pick = hn::Load(d, picks + i);
    auto genes = hn::LoadU(d, parents[0] + first + i), place = hn::Zero(d);
    for (const Real* parent : parents.subspan(1)) {
      place += hn::Set(d, 1);
      genes = hn::IfThenElse(pick < place, genes, hn::LoadU(d, parent + first + i));
    }
    hn::StoreU(genes, d, child + i);
  }
  for (; i < count; ++i) child[i] = parents[static_cast<size_t>(picks[i])][first + i];
}

class Mutator {
 public:
  Mutator(const Mutation& mutation, size_t genes, const BreedingNoise& noise)
      : mutation_(mutation),
        noise_(noise),
        mean_gap_(mutation.mean_gap()),
        helping_(std::min<size_t>(
            kMostDraws,
            16 + 16 * std::floor(mutation.rate * std::min(genes, kMutationSegment) / 12))) {}

  void begin_segment(size_t first) {
    drawn_ = first_draw_of_segment(first);
    used_ = 0;
    next_ = first + refill();
  }

  template <class Real>
  void mutate_up_to(size_t end, Real* child) {
    const auto intensity = static_cast<Real>(mutation_.intensity);
    const bool genes_differ = !mutation_.shares.empty() || !mutation_.is_integer.empty();
    size_t at = next_, used = used_;
    while (at < end) {
      Real step = intensity * steps_[used];
      if (genes_differ) [[unlikely]] {
        if (!mutation_.shares.empty()) step *= mutation_.shares[at];
        if (!mutation_.is_integer.empty() && mutation_.is_integer[at] != 0) {
          step = std::copysign(std::max<Real>(1, std::round(std::abs(step))), step);
        }
      }
      child[at] += step;
      used = used + 1 < helping_ ? used + 1 : 0;
      at += 1 + (used > 0 ? gaps_[used] : refill());
    }
    next_ = at;
    used_ = used;
  }

 private:
  static constexpr size_t kMostDraws = 112;

  // Returns the first gap.
  size_t refill() {
    float lengths[kMostDraws];
    noise_.gaps.draw(Noise::Law::kExponential, drawn_, std::span(lengths, helping_));
    noise_.steps.draw(mutation_.law, drawn_, std::span(steps_, helping_));
    drawn_ += helping_;
    for (size_t i = 0; i < helping_; ++i) {
      gaps_[i] = mutation_gap(lengths[i], mean_gap_);
    }
    return gaps_[0];
  }

  const Mutation& mutation_;
  const BreedingNoise& noise_;
  const float mean_gap_;
  const size_t helping_;
  size_t next_ = 0, used_ = 0, drawn_ = 0;
  uint32_t gaps_[kMostDraws];
  float steps_[kMostDraws];
};

template <class Real>
void breed_blocks(std::span<const Real* const> parents, const Mutation& mutation, Random& random,
                  std::span<Real> child) {
  const BreedingNoise noise(random);
  Mutator mutator(mutation, child.size(), noise);
  for (size_t first = 0; first < child.size(); first += kBlock) {
    const size_t count = std::min(kBlock, child.size() - first);
    Real* block = &child[first];
    if (parents.size() > 2) {
      cross_many(parents, noise.crossing, first, count, block);
    } else if (parents.size() == 2) {
      const size_t ahead = std::min(kBlock, child.size() - first - count);
      cross_two(parents[0] + first, parents[1] + first, noise.crossing, first, count, ahead, block);
    } else if (parents[0] != child.data()) {
      std::copy_n(parents[0] + first, count, block);
    }
    if (mutation.rate == 0) continue;
    if (first % kMutationSegment == 0) mutator.begin_segment(first);
    mutator.mutate_up_to(first + count, child.data());
  }
}

constexpr auto& breed_floats = breed_blocks<float>;
constexpr auto& breed_doubles = breed_blocks<double>;

}  // namespace ratoon::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ratoon {

HWY_EXPORT(breed_floats);
HWY_EXPORT(breed_doubles);

void breed(std::span<const float* const> parents, const Mutation& mutation, Random& random,
           std::span<float> child) {
  HWY_DYNAMIC_DISPATCH(breed_floats)(parents, mutation, random, child);
}

void breed(std::span<const double* const> parents, const Mutation& mutation, Random& random,
           std::span<double> child) {
  HWY_DYNAMIC_DISPATCH(breed_doubles)(parents, mutation, random, child);
}

}  // namespace ratoon
#endif
