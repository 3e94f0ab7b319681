#pragma once

// The most that a program can use on any one input of a given size.

#include "ratoon/machine/program.h"

namespace ratoon {

// Infinite where it depends on values, as with `while`.
struct Bound {
  double steps = 0;
  double product_bytes = 0;
};

// One for each strand.
std::vector<Bound> strand_bounds(const Program& program, size_t input_bytes);

double most_steps(ByteView bytecode, size_t input_bytes);

}  // namespace ratoon
