#pragma once

#include "ratoon/machine/lane_blocks.h"
#include "ratoon/machine/sweep.h"

namespace ratoon {

// Sweeps in the form in which they run on a whole block of examples at once. Each starts with the
// accumulator that the one before has left.
class LaneCode {
 public:
  // A sweep, with its loops unrolled into cursor positions.
  struct Unrolled {
    Op pool;
    uint32_t first_operation, operations;
    uint32_t first_position, positions;
  };

  // Takes as many of the first instructions as lanes can, and says whether that is all of them.
  // Reuses the memory of the code before.
  bool compile(std::span<const Instruction> code);
  // Adds a sweep that starts at `cursor`, unless it has too many passes or its pool leaves no byte.
  bool add(const ByteSweep& sweep, int64_t cursor);

  // Writes the accumulator with which the code ends, for each lane, to an aligned array.
  void run(LaneBlock block, uint8_t* accumulators) const;

  // How much compile() has taken, and what it would cost in the interpreter.
  size_t instructions() const { return instructions_; }
  size_t steps() const { return steps_; }
  // Where the cursor is at the end.
  int64_t cursor() const { return cursor_; }

  std::span<const Unrolled> sweeps() const { return sweeps_; }
  std::span<const Instruction> operations(const Unrolled& sweep) const {
    return {&operations_[sweep.first_operation], sweep.operations};
  }
  std::span<const int32_t> positions(const Unrolled& sweep) const {
    return {&positions_[sweep.first_position], sweep.positions};
  }

 private:
  std::vector<Unrolled> sweeps_;
  std::vector<Instruction> operations_;
  std::vector<int32_t> positions_;
  size_t instructions_ = 0, steps_ = 0;
  int64_t cursor_ = 0;
};

}  // namespace ratoon
