#pragma once

// Single instructions, and how they are written as bytes.

#include "ratoon/base/bytes.h"
#include "ratoon/machine/opcodes.h"

namespace ratoon {

inline constexpr int kDigitBits = 7;
inline constexpr size_t kMaxDigits = 4;
inline constexpr int32_t kMaxUnsigned = (1 << (kDigitBits * kMaxDigits)) - 1;
inline constexpr int32_t kMaxSigned = kMaxUnsigned / 2;
inline constexpr int32_t kMinSigned = -kMaxSigned - 1;
inline constexpr int kMaxWeight = 63;
inline constexpr int kMinWeight = -64;

struct Instruction {
  Op op = Op::kNop;
  Source source = Source::kNone;
  // The operands. For a list, where it starts in the strand and how long it is.
  int32_t a = 0;
  int32_t b = 0;
  // For an opener or `else`, the place just after the `else` or `end` that follows its block.
  // For `end`, the place of that opener or `else`.
  uint32_t jump = 0;

  ByteView list(ByteView strand) const { return strand.subspan(a, b); }
  bool operator==(const Instruction&) const = default;
};

constexpr int32_t digit_of(uint8_t operand_byte) { return operand_byte & ~kOperandFlag; }

// Signed operands count 0, -1, 1, -2, 2 and so on, so that small ones of either sign are short.
constexpr int32_t to_signed(int32_t count) { return (count >> 1) ^ -(count & 1); }
constexpr int32_t from_signed(int32_t value) { return value >= 0 ? 2 * value : -2 * value - 1; }

// What an operand of the kind kSize stands for.
constexpr size_t byte_count(int32_t operand) { return operand < 1 ? 1 : operand > 8 ? 8 : operand; }

constexpr int32_t list_item(Operand kind, uint8_t operand_byte) {
  return kind == Operand::kWeights ? to_signed(digit_of(operand_byte)) : digit_of(operand_byte);
}

// Where the run of operand bytes that starts at `from` ends.
size_t operands_end(ByteView strand, size_t from);

// Decodes the instruction at the opcode `strand[at]`, and moves `at` past its operand bytes.
Instruction read_instruction(ByteView strand, size_t& at);

// A tag is the operand bytes with which a strand opens.
int32_t read_tag(ByteView operand_bytes);

// These append the shortest encoding. Operands must be in range.
void write_instruction(const Instruction& instruction, Bytes& out);
void write_list(Op op, std::span<const int32_t> items, Bytes& out);
void write_tag(int32_t tag, Bytes& out);

}  // namespace ratoon
