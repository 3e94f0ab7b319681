#pragma once

#include <deque>

#include "ratoon/base/state.h"
#include "ratoon/data/schema.h"
#include "ratoon/learn/program/individual.h"

namespace ratoon {

// A classifier's bytecode, held strand by strand while it evolves.
struct Genome {
  // Each voter then gets enough of the machine's budget of steps.
  static constexpr size_t kMaxVoters = 32768;

  struct Ensemble {
    ClassGroup group;
    std::deque<Bytes> voters;  // The one whose last climb is longest ago comes first.
  };

  // A tight one rounds its biases, so that they take few bytes.
  explicit Genome(const Schema& schema, bool is_tight = false);

  // Takes over the strands of a user's program. Voters go on evolving, constant votes become
  // biases, and strands that give output make way for our final strand. Other strands are kept as
  // they are. Throws InputError if nothing votes.
  void adopt(ByteView bytecode);
  // The same, but voters too are kept as they are.
  void keep(ByteView bytecode);

  size_t voter_count() const;
  // The strands whose votes depend on the input.
  Bytes voting_strands() const;
  // Those, then a strand that votes the biases, and the final strand.
  Bytes program() const;
  // Those last two strands at their longest.
  Bytes largest_ending() const;

  void transfer(State& state) {
    state(kept_strands);
    state.same_size(biases);
    for (Ensemble& ensemble : ensembles) state(ensemble.voters);
  }

  Bytes kept_strands;
  std::vector<Ensemble> ensembles;
  std::vector<int64_t> biases;

 private:
  int bias_digits_;
  Bytes final_strand_;
};

}  // namespace ratoon
