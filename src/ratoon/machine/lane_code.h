#pragma once

#include "ratoon/machine/instruction.h"
#include "ratoon/machine/lane_blocks.h"

namespace ratoon {

// Whether this is a byte operation on an input cell or a byte constant.
bool keeps_to_bytes(const Instruction& in);

// Instructions in the form in which they run on a whole block of examples at once.
//
// Lanes take code whose values stay within a byte and whose path is the same for every example:
// byte operations on input cells and byte constants, `seek` and `move`, and pooling loops of one
// kind nested directly around a run of byte operations. The passes of such loops do not depend on
// each other, so several run together.
class LaneCode {
 public:
  // A run of operations, done at each of some cursor positions and pooled.
  struct Sweep {
    Op pool;
    uint32_t first_operation, operations;
    uint32_t first_position, positions;
  };

  // Takes as many of the first instructions as lanes can, and says whether that is all of them.
  // Reuses the memory of the code before.
  bool compile(std::span<const Instruction> code);

  // Writes the accumulator with which the code ends, for each lane, to an aligned array.
  void run(LaneBlock block, uint8_t* accumulators) const;

  // How much was taken, and what it would cost in the interpreter.
  size_t instructions() const { return instructions_; }
  size_t steps() const { return steps_; }
  // Where the cursor is at the end.
  int64_t cursor() const { return cursor_; }

  std::span<const Sweep> sweeps() const { return sweeps_; }
  std::span<const Instruction> operations(const Sweep& sweep) const {
    return {&operations_[sweep.first_operation], sweep.operations};
  }
  std::span<const int32_t> positions(const Sweep& sweep) const {
    return {&positions_[sweep.first_position], sweep.positions};
  }

 private:
  // Takes the sweep with which `code` starts, if lanes can.
  bool compile_sweep(std::span<const Instruction> code);

  std::vector<Sweep> sweeps_;
  std::vector<Instruction> operations_;
  std::vector<int32_t> positions_;
  size_t instructions_ = 0, steps_ = 0;
  int64_t cursor_ = 0;
};

}  // namespace ratoon
