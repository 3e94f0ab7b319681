// The compact form: the voters' bytecode, and an interpreter of just the instructions that it has.

#include <set>

#include "ratoon/export/c_strands.h"

namespace ratoon {
namespace {

// The places of products are settled on export, so tags and `bind` make way for three opcodes that
// no voter has. They give the place and the size of what a strand reads, and where it writes.
constexpr Op kSourcePlace = Op::kInput, kSourceSize = Op::kCells, kProductPlace = Op::kTallies;

Bytes placed_strand(Strand strand, const PlacedVoter& placed) {
  Bytes bytes;
  const auto write = [&](Op op, size_t value) {
    write_instruction({.op = op, .a = static_cast<int32_t>(value)}, bytes);
  };
  ByteView rest = strand.bytes.subspan(operands_end(strand.bytes, 0));
  if (placed.source) {
    write(kSourcePlace, *placed.source);
    write(kSourceSize, placed.source_bytes);
    const auto bind = std::ranges::find(rest, find_form(Op::kBind, Source::kNone)->opcode);
    rest = rest.subspan(operands_end(rest, bind - rest.begin() + 1));
  }
  if (placed.voter.product_bytes() > 0) write(kProductPlace, placed.product);
  bytes.insert(bytes.end(), rest.begin(), rest.end());
  return bytes;
}

void write_case(const Form& form, CBlock& c) {
  const auto operand = [&](size_t which) {
    const std::string digits =
        fmt::format("operand(digits, code, {}, {})", which, form.operand_count());
    return form.operands[which] == Operand::kUnsigned || form.op == kSourceSize
               ? digits
               : fmt::format("with_sign({})", digits);
  };
  const auto cell = [&](size_t which) {
    return fmt::format("at(s->x, s->size, c + {})", operand(which));
  };
  c.line("case 0x{:02X}: /* {} */ {{", form.opcode,
         is_one_of(form.op, kSourcePlace, kSourceSize, kProductPlace) ? "a place" : form.mnemonic);
  if (is_counted(form.op)) {
    c.line("const int32_t passes = {}, stride = {}, entry = a;", operand(0), operand(1));
    c.line("const uint8_t *const body = code;");
    c.line("a = {};", form.op == Op::kLowest ? 255 : 0);
    c.line("for (int32_t pass = 0; pass < passes; ++pass) {{");
    c.line("code = run(s, body, entry, c + pass * stride, 1);");
    if (is_pool(form.op)) c.line("a = {};", c_operation(form.op, "", "s->result", ""));
    c.line("}}");
    if (!is_pool(form.op)) c.line("a = s->result;");
  } else if (form.op == Op::kEnd || form.op == Op::kDone) {
    c.line("s->result = a;");
    c.line("if (is_inner) return {};", form.op == Op::kEnd ? "code" : "digits - 1");
  } else if (form.op == Op::kSeek || form.op == Op::kMove) {
    c.line("c {}= {};", form.op == Op::kMove ? "+" : "", operand(0));
  } else if (form.op == kSourcePlace || form.op == kProductPlace) {
    c.line("s->{} = s->p + {};", form.op == kSourcePlace ? "x" : "out", operand(0));
  } else if (form.op == kSourceSize) {
    c.line("s->size = {};", operand(0));
  } else if (form.op == Op::kEmit) {
    c.line("*s->out++ = (uint8_t)a;");
  } else if (form.op == Op::kAim) {
    c.line("aim = {};", operand(0));
  } else if (form.op == Op::kVote) {
    c.line("for (int32_t i = 0; i < code - digits; ++i) {{");
    c.line("const int32_t tally = (aim + i) & 255;");
    c.line(
        "if (tally < TALLIES) s->t[tally] += (uint32_t)with_sign(digits[i] & 127) * (uint32_t)a;");
    c.line("}}");
  } else {
    const bool has_threshold = form.operands[1] == Operand::kUnsigned;
    const std::string source = form.source == Source::kCell ? cell(0)
                               : form.source == Source::kRise
                                   ? fmt::format("SaturatedSub({}, {})", cell(0), cell(1))
                                   : operand(0);
    c.line("a = {};", c_operation(form.op, "", source, has_threshold ? operand(1) : ""));
  }
  c.line("break;");
  c.line("}}");
}

}  // namespace

std::string c_interpreter(const Program& program, std::span<const PlacedVoter> voters,
                          size_t product_bytes) {
  Bytes bytecode;
  for (size_t i = 0; i < voters.size(); ++i)
    append_strand(bytecode, placed_strand(program.strand(i), voters[i]));
  CBlock c;
  c.line(
      "struct state {{ const uint8_t *x; uint8_t *p, *out; uint32_t *t; int32_t size, result; "
      "}};\n");
  c.line(
      "/* Runs to the end of a strand, or of one pass of a loop. a is the accumulator, and c the "
      "cursor. */");
  c.line(
      "static const uint8_t *run(struct state *s, const uint8_t *code, int32_t a, int32_t c, int "
      "is_inner) {{");
  c.line("int32_t aim = 0;");
  c.line("while (*code != 0) {{");
  c.line("const uint8_t opcode = *code++, *const digits = code;");
  c.line("while (*code > 127) ++code;");
  c.line("switch (opcode) {{");
  for (const uint8_t byte : std::set(bytecode.begin(), bytecode.end())) {
    const bool is_instruction =
        byte < kOperandFlag && !is_one_of(kForms[byte].op, Op::kReserved, Op::kNop, Op::kElse);
    if (is_instruction) write_case(kForms[byte], c);
  }
  c.line("default: (void)digits, (void)aim, (void)c, (void)is_inner;");
  c.line("}}");
  c.line("}}");
  c.line("s->result = a;");
  c.line("return code;");
  c.line("}}\n");
  c.line("static void run_voters(const uint8_t *x, uint32_t *t) {{");
  c.line("struct state s;");
  if (product_bytes > 0) c.line("uint8_t p[{}];", product_bytes);
  c.line("s.t = t{};", product_bytes > 0 ? ", s.p = p" : "");
  c.line("for (const uint8_t *code = bytecode; code < bytecode + sizeof bytecode; ++code) {{");
  c.line("s.x = x, s.size = $$_INPUT_BYTES;");
  c.line("code = run(&s, code, 0, 0, 0);");
  c.line("}}");
  c.line("}}");
  bytecode.push_back(kSeparator);
  return c_array("static const uint8_t bytecode[]", bytecode, kCInteger) + '\n' + c.text();
}

}  // namespace ratoon
