#include "ratoon/machine/program.h"

#include <algorithm>
#include <limits>
#include <utility>

namespace ratoon {
namespace {

// While a block is open, its opener's `jump` points to the opener of the block around it, so
// that nesting needs no stack and has no limit.
class BlockResolver {
 public:
  explicit BlockResolver(std::vector<Instruction>& code) : code_(code), first_(code.size()) {}

  void add(Instruction instruction) {
    switch (instruction.op) {
      case Op::kEnd: return close();
      case Op::kDone: return close_all();
      case Op::kElse:
        if (open_ == kNone || !is_branch(at(open_).op)) return;
        open_ = std::exchange(at(open_).jump, size() + 1);
        return open(instruction);
      default:
        if (opens_block(instruction.op)) return open(instruction);
        code_.push_back(instruction);
    }
  }

  void close_all() {
    while (open_ != kNone) close();
  }

 private:
  static constexpr uint32_t kNone = std::numeric_limits<uint32_t>::max();

  uint32_t size() const { return static_cast<uint32_t>(code_.size() - first_); }
  Instruction& at(uint32_t index) { return code_[first_ + index]; }

  void open(Instruction opener) {
    opener.jump = std::exchange(open_, size());
    code_.push_back(opener);
  }

  void close() {
    if (open_ == kNone) return;
    code_.push_back({.op = Op::kEnd, .jump = open_});
    open_ = std::exchange(at(open_).jump, size());
  }

  std::vector<Instruction>& code_;
  size_t first_;
  uint32_t open_ = kNone;
};

}  // namespace

void decode_strand(ByteView strand, std::vector<Instruction>& code, int version) {
  BlockResolver blocks(code);
  for (size_t at = operands_end(strand, 0); at < strand.size();) {
    const Form& form = kForms[strand[at]];
    if (form.since > version || is_one_of(form.op, Op::kNop, Op::kReserved)) {
      at = operands_end(strand, at + 1);
    } else {
      blocks.add(read_instruction(strand, at));
    }
  }
  blocks.close_all();
}

void upgrade_bytecode(Bytes& bytecode) {
  const auto is_later = [](uint8_t byte) { return byte < kOperandFlag && kForms[byte].since > 1; };
  const auto has = [&](Op op) {
    return std::ranges::count(bytecode, find_form(op, Source::kNone)->opcode) > 0;
  };
  if (has(Op::kExec) || (has(Op::kCode) && std::ranges::any_of(bytecode, is_later))) {
    bytecode.insert(bytecode.begin(), kFirstVersionMark.begin(), kFirstVersionMark.end());
  } else {
    std::ranges::replace_if(bytecode, is_later, find_form(Op::kNop, Source::kNone)->opcode);
  }
}

void Program::assign(ByteView bytecode) {
  bytecode_.assign(bytecode.begin(), bytecode.end());
  version_ = text_of(bytecode).starts_with(text_of(kFirstVersionMark)) ? 1 : kMachineVersion;
  code_.clear();
  code_.reserve(bytecode.size() / 2);
  extents_.clear();
  tags_.clear();
  for_each_strand(bytecode, [&](ByteView bytes) {
    if (const size_t tag_size = operands_end(bytes, 0); tag_size > 0) {
      tags_.push_back({read_tag(bytes.first(tag_size)), static_cast<uint32_t>(extents_.size())});
    }
    const size_t first_byte = bytes.data() - bytecode.data(), first_instruction = code_.size();
    decode_strand(bytes, code_, version_);
    extents_.push_back(
        {first_byte, bytes.size(), first_instruction, code_.size() - first_instruction});
  });
}

std::span<const Program::Tag> Program::tags_before(size_t end) const {
  return {tags_.begin(), std::ranges::lower_bound(tags_, end, {}, &Tag::strand)};
}

std::optional<size_t> nearest_strand(std::span<const Program::Tag> tags, int32_t motif) {
  std::optional<size_t> nearest;
  int fewest = std::numeric_limits<int>::max();
  for (auto tag = tags.rbegin(); tag != tags.rend() && fewest > 0; ++tag) {
    const int differences = std::popcount(static_cast<uint32_t>(tag->value ^ motif));
    if (differences >= fewest) continue;
    fewest = differences;
    nearest = tag->strand;
  }
  return nearest;
}

void append_strand(Bytes& bytecode, ByteView strand) {
  if (!bytecode.empty()) bytecode.push_back(kSeparator);
  bytecode.insert(bytecode.end(), strand.begin(), strand.end());
}

}  // namespace ratoon
