#pragma once

#include <functional>

#include "ratoon/base/parallel.h"
#include "ratoon/machine/interpreter.h"
#include "ratoon/machine/strip.h"
#include "ratoon/machine/voter_batch.h"

namespace ratoon {

// Runs one program on many inputs of one size, with exactly the interpreter's results. What lanes
// can take runs on blocks or strips of examples; the interpreter runs the rest, example by example.
class LaneExecutor {
 public:
  // Called once for each example, from any thread.
  using Receiver = std::function<void(size_t example, ByteView output, const Tallies& tallies)>;

  // One thread's memory, which any executor can use.
  struct Workspace {
    Buffer<int32_t> tallies;
    Buffer<uint8_t> accumulators;
    StripCode::Strip strip;
    Interpreter interpreter;
  };

  LaneExecutor(ByteView bytecode, size_t width, Budget budget = {});

  void run(std::span<const uint8_t* const> examples, Workers& workers,
           const Receiver& receive) const;

  // The same in two stages, for a caller that keeps its own blocks: first the lanes' part, then
  // the interpreter's for any lane, given that lane's input. The output lasts until the next call.
  void run_lanes(std::span<const uint8_t* const> examples, LaneBlock block,
                 Workspace& workspace) const;
  // `earlier` are the first tallies as the program finds them.
  ByteView finish_lane(size_t lane, ByteView input, Workspace& workspace,
                       std::span<const uint32_t> earlier = {}) const;

  // How many strands need no interpreter at all.
  size_t strands_in_lanes() const { return program_.strand_count() - interpreted_.size(); }

 private:
  struct Interpreted {
    size_t strand;
    std::optional<size_t> head;  // Its first instructions, if lanes run them.
  };

  // Decides where each strand runs. False if the interpreter would miss a product.
  bool plan(bool makes_products);

  Program program_;
  size_t width_;
  Budget budget_;
  VoterBatch batch_;
  StripCode strips_;
  std::vector<uint32_t> constant_votes_;
  size_t tally_count_ = 0;
  std::vector<LaneCode> heads_;
  std::vector<Interpreted> interpreted_;
};

}  // namespace ratoon
