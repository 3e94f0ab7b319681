#include "ratoon/machine/instruction.h"

#include <algorithm>

namespace ratoon {
namespace {

// Operand bytes are dealt to an instruction's operands in turn, lowest digit first. Each operand
// can then grow without a delimiter that a mutation could break.
int32_t read_digits(ByteView operand_bytes, size_t operand, size_t operand_count) {
  int32_t value = 0;
  for (size_t digit = 0, at = operand; digit < kMaxDigits && at < operand_bytes.size();
       ++digit, at += operand_count) {
    value |= digit_of(operand_bytes[at]) << (kDigitBits * digit);
  }
  return value;
}

void write_digits(std::span<int32_t> values, Bytes& out) {
  const auto any_left = [&] { return std::ranges::any_of(values, std::identity()); };
  for (size_t turn = 0; any_left(); ++turn) {
    int32_t& value = values[turn % values.size()];
    out.push_back(static_cast<uint8_t>(kOperandFlag | value));
    value >>= kDigitBits;
  }
}

bool is_signed(Operand kind) {
  return kind == Operand::kSigned || kind == Operand::kOffset || kind == Operand::kWeights;
}

int32_t decode(Operand kind, int32_t digits) {
  if (kind == Operand::kRegister) return digits % static_cast<int32_t>(kRegisterCount);
  return is_signed(kind) ? to_signed(digits) : digits;
}

int32_t encode(Operand kind, int32_t value) { return is_signed(kind) ? from_signed(value) : value; }

}  // namespace

size_t operands_end(ByteView strand, size_t from) {
  while (from < strand.size() && strand[from] >= kOperandFlag) ++from;
  return from;
}

Instruction read_instruction(ByteView strand, size_t& at) {
  const Form& form = kForms[strand[at]];
  const size_t first = at + 1;
  at = operands_end(strand, first);
  Instruction instruction{form.op, form.source};
  if (form.takes_list()) {
    instruction.a = static_cast<int32_t>(first);
    instruction.b = static_cast<int32_t>(at - first);
    return instruction;
  }
  const ByteView digits = strand.subspan(first, at - first);
  const size_t count = form.operand_count();
  if (count > 0) instruction.a = decode(form.operands[0], read_digits(digits, 0, count));
  if (count > 1) instruction.b = decode(form.operands[1], read_digits(digits, 1, count));
  return instruction;
}

int32_t read_tag(ByteView operand_bytes) { return read_digits(operand_bytes, 0, 1); }

void write_instruction(const Instruction& instruction, Bytes& out) {
  const Form& form = *find_form(instruction.op, instruction.source);
  out.push_back(form.opcode);
  std::array values{encode(form.operands[0], instruction.a),
                    encode(form.operands[1], instruction.b)};
  write_digits(std::span(values).first(form.operand_count()), out);
}

void write_list(Op op, std::span<const int32_t> items, Bytes& out) {
  const Form& form = *find_form(op, Source::kNone);
  out.push_back(form.opcode);
  for (const int32_t item : items) {
    out.push_back(static_cast<uint8_t>(kOperandFlag | encode(form.operands[0], item)));
  }
}

void write_tag(int32_t tag, Bytes& out) {
  if (tag == 0) out.push_back(kOperandFlag);  // With no byte at all there would be no tag.
  write_digits({&tag, 1}, out);
}

}  // namespace ratoon
