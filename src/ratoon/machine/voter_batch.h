#pragma once

#include "ratoon/machine/lane_code.h"
#include "ratoon/machine/voter.h"

namespace ratoon {

// Many short voters, arranged to run on blocks of examples.
class VoterBatch {
 public:
  struct Member {
    LaneCode code;
    std::vector<Vote> votes;

    // Nothing unless it stands alone, has short sweeps, and votes once on the last one's reading.
    static std::optional<Member> of(const Voter& voter);
  };

  // Voters run in groups of this many. A group's votes for one tally are then summed in 16 bits,
  // as many at a time as cannot overflow.
  static constexpr size_t kGroupSize = 16;
  struct Term {
    uint8_t voter;  // Within the group.
    int16_t weight;
  };
  struct PartialSum {
    uint32_t group;
    uint8_t tally, term_count;
    std::array<Term, kGroupSize> terms;
  };

  VoterBatch() = default;
  explicit VoterBatch(std::vector<Member> voters);

  bool empty() const { return voters_.empty(); }
  // One more than the highest tally that gets a vote.
  size_t tally_count() const { return tally_count_; }

  // Adds every vote to `tallies`, an aligned array with kLanes values for each tally.
  void count(LaneBlock block, int32_t* tallies) const;

 private:
  void plan_sums(size_t group);

  std::vector<Member> voters_;
  std::vector<PartialSum> partial_sums_;
  size_t tally_count_ = 0;
};

}  // namespace ratoon
