#pragma once

#include "ratoon/machine/lane_code.h"
#include "ratoon/machine/program.h"

namespace ratoon {

struct Vote {
  uint8_t tally;
  int8_t weight;
};

// A strand taken apart into its code and the `aim` and `vote` instructions with which it ends.
struct VotingStrand {
  explicit VotingStrand(Strand strand);

  std::span<const Instruction> code;
  std::vector<Vote> votes;  // Those of weight 0 are left out.
  size_t vote_steps = 0;
};

// Many strands that vote, arranged to run on blocks of examples.
class VoterBatch {
 public:
  struct Member {
    LaneCode code;
    std::vector<Vote> votes;
  };

  // Voters run in groups of this many. A group's votes for one tally are then summed in 16 bits,
  // as many at a time as cannot overflow.
  static constexpr size_t kGroupSize = 16;
  struct Term {
    uint8_t voter;  // Within the group.
    int8_t weight;
  };
  struct PartialSum {
    uint32_t group;
    uint8_t tally, term_count;
    std::array<Term, kGroupSize> terms;
  };

  VoterBatch() = default;
  explicit VoterBatch(std::vector<Member> voters);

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
