#pragma once

// Which instructions can affect a program's output.

#include "ratoon/machine/program.h"

namespace ratoon {

// A set of parts of a strand's state.
using Parts = uint32_t;

namespace part {
inline constexpr Parts kAccumulator = 1U << 0, kCursor = 1U << 1, kView = 1U << 2,
                       kCellSize = 1U << 3, kAim = 1U << 4, kProduct = 1U << 5, kTallies = 1U << 6,
                       kOutputFlag = 1U << 7, kAll = ~0U;
constexpr Parts of_register(int32_t number) { return 1U << (8 + number); }
}  // namespace part

struct Effects {
  Parts reads = 0, writes = 0;
};

// `viewable` is what reading a cell may reach besides the view itself: the product or the tallies.
// Of a block, this gives only what its opener reads.
Effects effects_of(const Instruction& instruction, Parts viewable);
Parts viewable_parts(Strand strand);

// Whether the loop puts the cursor back when it ends.
constexpr bool restores_cursor(Op op) {
  return is_loop(op) && op != Op::kWhile && op != Op::kTimes;
}

struct Liveness {
  std::vector<bool> is_live;  // For each instruction.
  std::vector<Parts> needed;  // Before each instruction, and after the last.
};

// `at_end` is what is needed of the strand when it ends.
Liveness find_liveness(Strand strand, Parts at_end);

struct LiveCode {
  // Gives the program's output on every input on which the program stays within its budget.
  Bytes bytecode;
  // Each strand's number in the program.
  std::vector<size_t> origins;
};

// Leaves out no-ops, unreachable code, values that nothing uses and strands that nothing hears.
// Programs that differ only in those give equal bytes. One that reads or runs its own code is
// returned whole.
LiveCode live_code(const Program& program);

}  // namespace ratoon
