#pragma once

#include <deque>

#include "ratoon/learn/program/voter.h"

namespace ratoon {

// A classifier's bytecode, held strand by strand while it evolves.
struct Genome {
  // Each voter then gets enough of the machine's budget of steps.
  static constexpr size_t kMaxVoters = 32768;

  struct Flock {
    ClassGroup group;
    std::deque<Bytes> voters;  // The one whose last contest is longest ago comes first.
  };

  explicit Genome(size_t class_count);

  // Takes over the strands of a user's program. Voters go on evolving, constant votes become
  // biases, and strands that give output make way for our final strand. Other strands are kept as
  // they are. Throws InputError if nothing votes.
  void adopt(ByteView bytecode);

  size_t voter_count() const;
  // The strands whose votes depend on the input.
  Bytes voting_strands() const;
  // Those, then a strand that votes the biases, and the final strand, which outputs the magic
  // number and the first class with the highest tally.
  Bytes program() const;

  Bytes kept_strands;
  std::vector<Flock> flocks;
  std::vector<int64_t> biases;
};

}  // namespace ratoon
