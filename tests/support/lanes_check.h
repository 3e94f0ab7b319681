#pragma once

#include "ratoon/machine/interpreter.h"
#include "support/support.h"

namespace ratoon {

// Whether the lane executor gives the interpreter's output and tallies on every SIMD target, for
// each `width` bytes of `inputs`.
testing::AssertionResult lanes_match_interpreter(ByteView bytecode, ByteView inputs, size_t width,
                                                 Budget budget);

}  // namespace ratoon
