#pragma once

// The two ways in which strands become plain C.

#include "ratoon/export/c_text.h"
#include "ratoon/export/placed_voters.h"
#include "ratoon/machine/bounds.h"

namespace ratoon {

// The arithmetic of machine/operations.h as a C expression, with `a` as the accumulator. Its
// primitives get `family` before their names.
std::string c_operation(Op op, std::string_view family, std::string_view source,
                        std::string_view second_operand, std::string_view accumulator = "a");

// Defines `static void strand_N(const uint8_t *x, uint32_t *t)`, for the input and the tallies,
// with `uint8_t *p` too unless the voter stands alone. `names` may name the input's bytes.
std::string c_voter(const PlacedVoter& placed, size_t index, const std::vector<std::string>& names);

// Whether a program that is not all voters can leave this strand to c_voter.
bool is_lone_voter(Strand strand);

// Any other strand works on a `struct machine`, which c_machine defines with its helpers.
std::string c_general_strand(const Program& program, size_t index, Bound bound);
std::string c_machine(const Program& program, std::span<const Bound> bounds, std::string strands);

}  // namespace ratoon
