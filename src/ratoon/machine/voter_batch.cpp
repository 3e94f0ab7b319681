#include "ratoon/machine/voter_batch.h"

#include <algorithm>
#include <cstdlib>
#include <limits>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "ratoon/machine/voter_batch.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace ratoon::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

using D16 = hn::ScalableTag<int16_t>;

HWY_INLINE void add_partial_sum(const VoterBatch::PartialSum& partial,
                                const int16_t (*values)[kLanes], int32_t* HWY_RESTRICT tally) {
  const D16 d16;
  const hn::Half<D16> half;
  const hn::Repartition<int32_t, D16> d32;
  constexpr size_t kStep = hn::MaxLanes(d16), kVectors = 8;
  for (size_t first = 0; first < kLanes; first += kVectors * kStep) {
    hn::Vec<D16> sums[kVectors];
    for (auto& sum : sums) sum = hn::Zero(d16);
    for (const VoterBatch::Term term : std::span(partial.terms).first(partial.term_count)) {
      const auto weight = hn::Set(d16, term.weight);
#pragma GCC unroll 8
      for (size_t i = 0; i < kVectors; ++i) {
        sums[i] += weight * hn::Load(d16, values[term.voter] + first + i * kStep);
      }
    }
#pragma GCC unroll 8
    for (size_t i = 0; i < kVectors; ++i) {
      int32_t* low = tally + first + i * kStep;
      int32_t* high = low + kStep / 2;
      hn::Store(hn::Load(d32, low) + hn::PromoteTo(d32, hn::LowerHalf(half, sums[i])), d32, low);
      hn::Store(hn::Load(d32, high) + hn::PromoteTo(d32, hn::UpperHalf(half, sums[i])), d32, high);
    }
  }
}

void count_votes(std::span<const VoterBatch::Member> voters,
                 std::span<const VoterBatch::PartialSum> partial_sums, LaneBlock block,
                 int32_t* tallies) {
  const D16 d16;
  const hn::Rebind<uint8_t, D16> d8;
  HWY_ALIGN uint8_t accumulators[kLanes];
  HWY_ALIGN int16_t values[VoterBatch::kGroupSize][kLanes];
  auto partial = partial_sums.begin();
  for (size_t group = 0; !voters.empty(); ++group) {
    const size_t size = std::min(voters.size(), VoterBatch::kGroupSize);
    for (size_t i = 0; i < size; ++i) {
      voters[i].code.run(block, accumulators);
      for (size_t lane = 0; lane < kLanes; lane += hn::Lanes(d16)) {
        hn::Store(hn::PromoteTo(d16, hn::Load(d8, accumulators + lane)), d16, values[i] + lane);
      }
    }
    for (; partial != partial_sums.end() && partial->group == group; ++partial) {
      add_partial_sum(*partial, values, tallies + partial->tally * kLanes);
    }
    voters = voters.subspan(size);
  }
}

}  // namespace ratoon::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ratoon {

HWY_EXPORT(count_votes);

// The sum of the weights' sizes that a partial sum can take.
constexpr int kWeightLimit = std::numeric_limits<int16_t>::max() / 255;

std::optional<VoterBatch::Member> VoterBatch::Member::of(const Voter& voter) {
  if (voter.stages.empty() || !voter.stands_alone()) return std::nullopt;
  Member member;
  for (const Stage& stage : voter.stages) {
    if (!member.votes.empty() || stage.scaling.gain > 0 ||
        !member.code.add(stage.sweep, stage.start))
      return std::nullopt;
    member.votes = stage.votes;
  }
  const auto is_heavy = [](Vote vote) { return std::abs(vote.weight) > kWeightLimit; };
  if (std::ranges::any_of(member.votes, is_heavy)) return std::nullopt;
  return member;
}

VoterBatch::VoterBatch(std::vector<Member> voters) : voters_(std::move(voters)) {
  // Voters that read the same part of the input then find it in the cache.
  std::ranges::stable_sort(voters_, {}, [](const Member& voter) {
    const auto sweeps = voter.code.sweeps();
    return sweeps.empty() ? 0 : voter.code.positions(sweeps.back()).front();
  });
  for (size_t group = 0; group * kGroupSize < voters_.size(); ++group) plan_sums(group);
}

void VoterBatch::plan_sums(size_t group) {
  struct Open {
    size_t partial = 0;
    int room = -1;
  };
  std::array<Open, kTallyCount> open{};
  const size_t first = group * kGroupSize;
  for (size_t voter = first; voter < std::min(first + kGroupSize, voters_.size()); ++voter) {
    for (const Vote vote : voters_[voter].votes) {
      auto& [index, room] = open[vote.tally];
      if (std::abs(vote.weight) > room || partial_sums_[index].term_count == kGroupSize) {
        index = partial_sums_.size();
        room = kWeightLimit;
        partial_sums_.push_back({static_cast<uint32_t>(group), vote.tally, 0, {}});
      }
      PartialSum& partial = partial_sums_[index];
      partial.terms[partial.term_count++] = {static_cast<uint8_t>(voter - first),
                                             static_cast<int16_t>(vote.weight)};
      room -= std::abs(vote.weight);
      tally_count_ = std::max<size_t>(tally_count_, vote.tally + 1);
    }
  }
}

void VoterBatch::count(LaneBlock block, int32_t* tallies) const {
  HWY_DYNAMIC_DISPATCH(count_votes)(voters_, partial_sums_, block, tallies);
}

}  // namespace ratoon
#endif
