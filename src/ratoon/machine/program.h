#pragma once

#include <algorithm>
#include <optional>

#include "ratoon/machine/instruction.h"

namespace ratoon {

// The longest program that is read from a file or assembled.
inline constexpr size_t kMaxProgramBytes = size_t{1} << 24;

// Appends a strand's instructions to `code` with their blocks resolved, and jumps counted from the
// strand's first instruction. No-ops are left out, and every block gets exactly one `end`,
// however it was closed.
void decode_strand(ByteView strand, std::vector<Instruction>& code, int version = kMachineVersion);

// Four empty strands, which change nothing else about a program.
inline constexpr std::array<uint8_t, 4> kFirstVersionMark{};

// Makes bytecode of machine version 1 do the same on this one. Opcodes that were reserved become
// `nop`, unless the program could tell, by `code` or `exec`; it then gets kFirstVersionMark.
void upgrade_bytecode(Bytes& bytecode);

struct Strand {
  ByteView bytes;
  std::span<const Instruction> code;

  bool has(Op op) const { return std::ranges::find(code, op, &Instruction::op) != code.end(); }
};

// Bytecode, decoded for execution. Any bytes will do. Empty strands are not counted.
class Program {
 public:
  struct Tag {
    int32_t value;
    uint32_t strand;
  };

  Program() = default;
  explicit Program(ByteView bytecode) { assign(bytecode); }
  // Decodes other bytes into the memory that this program already has.
  void assign(ByteView bytecode);

  ByteView bytecode() const { return bytecode_; }
  // Of the machine on which it runs: 1 if it opens with kFirstVersionMark.
  int version() const { return version_; }
  size_t strand_count() const { return extents_.size(); }
  Strand strand(size_t index) const {
    const Extent& extent = extents_[index];
    return {bytecode().subspan(extent.first_byte, extent.bytes),
            std::span(code_).subspan(extent.first_instruction, extent.instructions)};
  }

  // The tags of the strands before strand `end`.
  std::span<const Tag> tags_before(size_t end) const;

 private:
  struct Extent {
    size_t first_byte, bytes, first_instruction, instructions;
  };

  Bytes bytecode_;
  int version_ = kMachineVersion;
  std::vector<Instruction> code_;
  std::vector<Extent> extents_;
  std::vector<Tag> tags_;
};

// The strand whose tag differs from `motif` in the fewest bits; of equals, the last.
std::optional<size_t> nearest_strand(std::span<const Program::Tag> tags, int32_t motif);

// Calls visit(bytes) for each strand that is not empty.
template <class Visit>
void for_each_strand(ByteView bytecode, Visit visit) {
  while (!bytecode.empty()) {
    const ByteView strand(bytecode.begin(), std::ranges::find(bytecode, kSeparator));
    if (!strand.empty()) visit(strand);
    bytecode = bytecode.subspan(std::min(strand.size() + 1, bytecode.size()));
  }
}

// Adds a strand to bytecode, with a separator if it is not the first.
void append_strand(Bytes& bytecode, ByteView strand);

}  // namespace ratoon
