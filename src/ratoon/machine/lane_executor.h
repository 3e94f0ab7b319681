#pragma once

#include <functional>

#include "ratoon/base/parallel.h"
#include "ratoon/machine/interpreter.h"
#include "ratoon/machine/poll.h"

namespace ratoon {

// Runs one program on many inputs of one size, with exactly the interpreter's results. Strands
// that lanes can take run on blocks of examples; the interpreter runs the rest, example by example.
class LaneExecutor {
 public:
  // Called once for each example, from any thread.
  using Receiver = std::function<void(size_t example, ByteView output, const Tallies& tallies)>;

  explicit LaneExecutor(ByteView bytecode, Budget budget = {});

  void run(std::span<const uint8_t* const> examples, size_t width, Workers& workers,
           const Receiver& receive) const;

  size_t strands_in_lanes() const { return program_.strand_count() - interpreted_.size(); }

 private:
  Program program_;
  Budget budget_;
  Poll poll_;
  std::vector<size_t> interpreted_;
};

}  // namespace ratoon
