#pragma once

// The three ways in which strands become C.

#include "ratoon/export/c_text.h"
#include "ratoon/machine/bounds.h"
#include "ratoon/machine/voter_batch.h"

namespace ratoon {

// The arithmetic of machine/operations.h as a C expression, with `a` as the accumulator. Its
// primitives get `family` before their names.
std::string c_operation(Op op, std::string_view family, std::string_view source,
                        std::string_view second_operand, std::string_view accumulator = "a");

// A strand that works on bytes and then votes, or that votes constants, needs only 32 bits and no
// state. Nearly all that evolve are such.
bool is_voter(Strand strand);

// Each defines `static void strand_N(const uint8_t *x, uint32_t *t)`, for the input and the
// tallies. `names` may name the input's bytes.
std::string c_voter(Strand strand, size_t index, size_t width,
                    const std::vector<std::string>& names);
std::span<const CHelper> c_voter_helpers();

// Defines `static void run_voters(const uint8_t *x, uint32_t *t)`, which interprets their bytecode.
std::string c_interpreter(ByteView voters);

// Any other strand works on a `struct machine`, which c_machine defines with its helpers.
std::string c_general_strand(const Program& program, size_t index, Bound bound);
std::string c_machine(const Program& program, std::span<const Bound> bounds, std::string strands);

}  // namespace ratoon
