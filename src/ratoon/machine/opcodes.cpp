#include "ratoon/machine/opcodes.h"

namespace ratoon {
namespace {

// Stored programs depend on these numbers for good. An opcode that is not listed is reserved.
constexpr std::array<Form, kOperandFlag> make_forms() {
  using enum Operand;
  std::array<Form, kOperandFlag> forms{};
  const auto plain = [&](uint8_t opcode, Op op, std::string_view name, Operand first = kNone,
                         Operand second = kNone, Source source = Source::kNone) {
    if (forms[opcode].op != Op::kReserved) throw "two instructions share an opcode";
    forms[opcode] = {opcode, op, name, {first, second}, source};
  };
  // Three opcodes in a row, for a cell, a constant and a register.
  const auto sourced = [&](uint8_t opcode, Op op, std::string_view name) {
    plain(opcode, op, name, kOffset, kNone, Source::kCell);
    plain(opcode + 1, op, name, kSigned, kNone, Source::kConstant);
    plain(opcode + 2, op, name, kRegister, kNone, Source::kRegister);
  };
  // Those three, and a fourth for the rise from one cell to another.
  const auto rising = [&](uint8_t opcode, Op op, std::string_view name) {
    sourced(opcode, op, name);
    plain(opcode + 3, op, name, kOffset, kOffset, Source::kRise);
  };

  plain(0x01, Op::kNop, "nop");
  plain(0x02, Op::kEnd, "end");
  plain(0x03, Op::kDone, "done");
  plain(0x04, Op::kElse, "else");
  plain(0x05, Op::kHalt, "halt");
  plain(0x06, Op::kExec, "exec");
  plain(0x07, Op::kWhile, "while");
  plain(0x08, Op::kTimes, "times");
  plain(0x09, Op::kEach, "each");
  plain(0x0A, Op::kScan, "scan");
  plain(0x0B, Op::kRepeat, "repeat", kUnsigned, kSigned);
  plain(0x0C, Op::kHighest, "highest", kUnsigned, kSigned);
  plain(0x0D, Op::kLowest, "lowest", kUnsigned, kSigned);
  plain(0x0E, Op::kTotal, "total", kUnsigned, kSigned);
  plain(0x0F, Op::kIfIn, "ifin", kBytes);
  plain(0x10, Op::kIfRange, "ifrange", kSigned, kSigned);
  plain(0x11, Op::kIfLast, "iflast");
  sourced(0x12, Op::kIfEqual, "ifeq");
  sourced(0x15, Op::kIfUnequal, "ifne");
  sourced(0x18, Op::kIfLess, "iflt");
  sourced(0x1B, Op::kIfGreater, "ifgt");

  plain(0x1E, Op::kSeek, "seek", kUnsigned);
  plain(0x1F, Op::kMove, "move", kSigned);
  plain(0x20, Op::kJump, "jump");
  plain(0x21, Op::kPosition, "position");
  plain(0x22, Op::kLength, "length");
  plain(0x23, Op::kCells, "cells", kSize);
  plain(0x24, Op::kReverse, "reverse");
  plain(0x25, Op::kInput, "input", kUnsigned);
  plain(0x26, Op::kBind, "bind", kMotif);
  plain(0x27, Op::kCode, "code", kMotif);
  plain(0x28, Op::kOwn, "own");
  plain(0x29, Op::kTallies, "tallies", kUnsigned);

  plain(0x2A, Op::kEmit, "emit", kSize);
  plain(0x2B, Op::kSay, "say", kBytes);
  plain(0x2C, Op::kPrint, "print");
  plain(0x2D, Op::kCopy, "copy");
  plain(0x2E, Op::kDrop, "drop", kSize);
  plain(0x2F, Op::kPoke, "poke");
  plain(0x30, Op::kOutput, "output");
  plain(0x31, Op::kAim, "aim", kUnsigned);
  plain(0x32, Op::kVote, "vote", kWeights);

  plain(0x33, Op::kStore, "store", kRegister);
  plain(0x34, Op::kSwap, "swap", kRegister);
  plain(0x35, Op::kCount, "count", kRegister);
  plain(0x36, Op::kGather, "gather", kRegister);

  rising(0x37, Op::kLoad, "load");
  rising(0x3B, Op::kMin, "min");
  rising(0x3F, Op::kMax, "max");
  rising(0x43, Op::kAddClamped, "adds");
  rising(0x47, Op::kSubClamped, "subs");
  sourced(0x4B, Op::kAverage, "avg");
  sourced(0x4E, Op::kDistance, "dist");
  sourced(0x51, Op::kAnd, "and");
  sourced(0x54, Op::kOr, "or");
  sourced(0x57, Op::kXor, "xor");
  plain(0x5A, Op::kMinNot, "minnot", kOffset, kNone, Source::kCell);
  plain(0x5B, Op::kKeepAtLeast, "keepge", kOffset, kUnsigned, Source::kCell);
  plain(0x5C, Op::kKeepAtMost, "keeple", kOffset, kUnsigned, Source::kCell);
  plain(0x5D, Op::kKeepEqual, "keepeq", kOffset, kUnsigned, Source::kCell);
  plain(0x5E, Op::kNot, "not");
  plain(0x5F, Op::kDouble, "double");

  sourced(0x60, Op::kAdd, "add");
  sourced(0x63, Op::kSub, "sub");
  sourced(0x66, Op::kMul, "mul");
  sourced(0x69, Op::kDiv, "div");
  sourced(0x6C, Op::kMod, "mod");
  plain(0x6F, Op::kNegate, "negate");
  plain(0x70, Op::kSum, "sum", kUnsigned, kSigned);
  plain(0x71, Op::kArgmax, "argmax");

  plain(0x72, Op::kAddUp, "addup", kUnsigned, kSigned);
  plain(0x73, Op::kAverageNot, "avgnot", kOffset, kNone, Source::kCell);
  plain(0x74, Op::kRoot, "root");
  plain(0x75, Op::kScale, "scale", kSigned, kNone, Source::kConstant);
  for (uint8_t opcode = 0x72; opcode <= 0x75; ++opcode) forms[opcode].since = 2;
  return forms;
}

}  // namespace

constinit const std::array<Form, kOperandFlag> kForms = make_forms();

const Form* find_form(Op op, Source source) {
  static constexpr auto kOpcodes = [] {
    std::array<std::array<uint8_t, static_cast<size_t>(Source::kRise) + 1>, kOperandFlag> opcodes{};
    for (const Form& form : make_forms()) {
      opcodes[static_cast<size_t>(form.op)][static_cast<size_t>(form.source)] = form.opcode;
    }
    return opcodes;
  }();
  const uint8_t opcode = kOpcodes[static_cast<size_t>(op)][static_cast<size_t>(source)];
  return opcode == kSeparator ? nullptr : &kForms[opcode];
}

}  // namespace ratoon
