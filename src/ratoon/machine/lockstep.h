#pragma once

// Runs any program on a few inputs at once, for as long as they all take the same path through it.
// Values are kept for each input; the place in the code, the views and the products' lengths are
// shared. Unlike the lane executor it plans nothing, so it suits a program that runs only once.

#include "ratoon/machine/interpreter.h"

namespace ratoon {

class Lockstep {
 public:
  // Whole SIMD vectors, with room for a batch of ten examples in each of four classes.
  static constexpr size_t kWidth = 48;

  // One position of a strand, with a byte for each input.
  using Row = std::array<uint8_t, kWidth>;
  using Rows = std::vector<Row>;

  // From 1 to kWidth inputs of one size. Spare lanes repeat them.
  static Rows transposed(std::span<const uint8_t* const> inputs, size_t size);

  // The interpreter's outputs, valid until the next call. Null if the inputs part ways, or if the
  // program prints, nests `exec` or hits its budget; the interpreter must then take them singly.
  const Rows* run(const Program& program, const Rows& input, Budget budget);

 private:
  class Process;

  std::vector<Rows> products_, bytecodes_;  // For each strand. Bytecode is filled in when viewed.
  Rows tallies_, output_;
};

}  // namespace ratoon
