#pragma once

// The instruction set. docs/machine.md gives each instruction's meaning.
//
// A byte is one of three things: 0x00 ends a strand, 0x01 to 0x7F are opcodes, and 0x80 to 0xFF
// carry seven bits of operand for the opcode before them. An instruction therefore has no fixed
// length, and inserting or deleting a byte never changes how the bytes after it are read.

#include <array>
#include <cstdint>
#include <string_view>

namespace ratoon {

// Recorded in each model. It rises when a reserved opcode gets a meaning.
inline constexpr int kMachineVersion = 2;

inline constexpr uint8_t kSeparator = 0x00;
inline constexpr uint8_t kOperandFlag = 0x80;
inline constexpr size_t kRegisterCount = 8;
inline constexpr size_t kTallyCount = 256;

// The order means nothing.
// clang-format off
enum class Op : uint8_t {
  kReserved, kNop,
  kEnd, kDone, kElse, kHalt, kExec,
  kWhile, kTimes, kEach, kScan, kRepeat, kHighest, kLowest, kTotal, kSum, kAddUp,
  kIfEqual, kIfUnequal, kIfLess, kIfGreater, kIfIn, kIfRange, kIfLast,
  kSeek, kMove, kJump, kPosition, kLength, kArgmax, kCells, kReverse,
  kInput, kBind, kCode, kOwn, kTallies,
  kEmit, kSay, kPrint, kCopy, kDrop, kPoke, kOutput, kAim, kVote,
  kStore, kSwap, kCount, kGather,
  kLoad, kMin, kMax, kMinNot, kAddClamped, kSubClamped, kAverage, kAverageNot,
  kDistance, kAnd, kOr, kXor, kNot, kDouble, kKeepAtLeast, kKeepAtMost, kKeepEqual,
  kAdd, kSub, kMul, kDiv, kMod, kNegate, kRoot, kScale,
};
// clang-format on

// Where an instruction finds the value that it combines with the accumulator.
enum class Source : uint8_t { kNone, kCell, kConstant, kRegister, kRise };

enum class Operand : uint8_t {
  kNone,
  kUnsigned,
  kSize,  // A count of bytes. 0 is read as 1, so source may leave it out, and above 8 as 8.
  kSigned,
  kOffset,  // Signed, from the cursor.
  kRegister,
  kMotif,
  kBytes,    // A list of values from 0 to 127.
  kWeights,  // A list of values from -64 to 63.
};

// What one opcode byte stands for.
struct Form {
  uint8_t opcode = 0;
  Op op = Op::kReserved;
  std::string_view mnemonic;
  std::array<Operand, 2> operands{};
  Source source = Source::kNone;
  int since = 1;  // The first version of the machine that has it.

  constexpr bool takes_list() const {
    return operands[0] == Operand::kBytes || operands[0] == Operand::kWeights;
  }
  constexpr size_t operand_count() const {
    return (operands[0] != Operand::kNone) + (operands[1] != Operand::kNone);
  }
};

// Indexed by opcode.
extern const std::array<Form, kOperandFlag> kForms;

// Null if the operation does not take that source.
const Form* find_form(Op op, Source source);

template <class... Ops>
constexpr bool is_one_of(Op op, Ops... ops) {
  return ((op == ops) || ...);
}
constexpr bool is_pool(Op op) {
  return is_one_of(op, Op::kHighest, Op::kLowest, Op::kTotal, Op::kSum, Op::kAddUp);
}
// A loop whose operands are its passes and its stride.
constexpr bool is_counted(Op op) { return op == Op::kRepeat || is_pool(op); }
constexpr bool is_loop(Op op) {
  return is_counted(op) || is_one_of(op, Op::kWhile, Op::kTimes, Op::kEach, Op::kScan);
}
constexpr bool is_branch(Op op) {
  return is_one_of(op, Op::kIfEqual, Op::kIfUnequal, Op::kIfLess, Op::kIfGreater, Op::kIfIn,
                   Op::kIfRange, Op::kIfLast);
}
constexpr bool opens_block(Op op) { return is_loop(op) || is_branch(op); }

}  // namespace ratoon
