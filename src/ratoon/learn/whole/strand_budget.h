#pragma once

#include "ratoon/machine/interpreter.h"

namespace ratoon {

// Enough for each strand to go over the input once. A program that needs more is dead.
inline Budget budget_of_strands(size_t strands, size_t input_bytes) {
  constexpr size_t kSpare = 1024;
  return {.steps = strands * (kSpare + input_bytes), .memory = strands * (kSpare + input_bytes)};
}

}  // namespace ratoon
