// Voters as plain C, and the interpreter of the compact form.

#include <set>
#include <utility>

#include "ratoon/export/c_strands.h"
#include "ratoon/machine/operations.h"

namespace ratoon {
namespace {

constexpr CHelper kVoterHelpers[] = {
    {"Min", "static inline int32_t Min(int32_t a, int32_t b) { return a < b ? a : b; }"},
    {"Max", "static inline int32_t Max(int32_t a, int32_t b) { return a > b ? a : b; }"},
    {"And", "static inline int32_t And(int32_t a, int32_t b) { return a & b; }"},
    {"Or", "static inline int32_t Or(int32_t a, int32_t b) { return a | b; }"},
    {"Xor", "static inline int32_t Xor(int32_t a, int32_t b) { return a ^ b; }"},
    {"Sub", "static inline int32_t Sub(int32_t a, int32_t b) { return a - b; }"},
    {"Invert", "static inline int32_t Invert(int32_t a) { return 255 - a; }"},
    {"SaturatedAdd",
     "static inline int32_t SaturatedAdd(int32_t a, int32_t b) { return Min(a + b, 255); }"},
    {"SaturatedSub",
     "static inline int32_t SaturatedSub(int32_t a, int32_t b) { return Max(a - b, 0); }"},
    {"WrappedAdd",
     "static inline int32_t WrappedAdd(int32_t a, int32_t b) { return (a + b) & 255; }"},
    {"AverageRound",
     "static inline int32_t AverageRound(int32_t a, int32_t b) { return (a + b + 1) / 2; }"},
    {"Distance",
     "static inline int32_t Distance(int32_t a, int32_t b) { return a > b ? a - b : b - a; }"},
    {"KeepIfAtLeast",
     "static inline int32_t KeepIfAtLeast(int32_t a, int32_t b, int32_t c) { return b >= c ? a : "
     "0; }"},
    {"KeepIfEqual",
     "static inline int32_t KeepIfEqual(int32_t a, int32_t b, int32_t c) { return b == c ? a : 0; "
     "}"},
    {"at",
     "static inline int32_t at(const uint8_t *x, int32_t i) { return (uint32_t)i < $$_INPUT_BYTES "
     "? x[i] : 0; }"},
    {"operand",
     R"(/* Operand bytes are dealt in turn to `count` operands, lowest seven bits first. */
static int32_t operand(const uint8_t *digits, const uint8_t *end, int first, int count) {
    int32_t value = 0;
    for (int i = 0; i < 4 && first + i * count < end - digits; ++i) {
        value |= (int32_t)(digits[first + i * count] & 127) << 7 * i;
    }
    return value;
})"},
    {"with_sign",
     "static int32_t with_sign(int32_t count) { return count & 1 ? -(count >> 1) - 1 : count >> 1; "
     "}"}};

// What may follow a voter's byte code.
bool is_ballot_part(const Instruction& in) {
  return in.op == Op::kAim || in.op == Op::kVote ||
         (in.op == Op::kLoad && in.source == Source::kConstant) ||
         (in.op == Op::kSub && in.source == Source::kConstant && in.a >= 0 && in.a <= 255);
}

class VoterWriter {
 public:
  VoterWriter(size_t width, const std::vector<std::string>& names) : width_(width), names_(names) {}

  std::string write(Strand strand, size_t index) {
    c_.line("static void strand_{}(const uint8_t *x, uint32_t *t) {{", index);
    c_.line("int32_t a = 0;");
    LaneCode lanes;
    lanes.compile(strand.code);
    auto code = strand.code.first(lanes.instructions());
    for (const LaneCode::Sweep& sweep : lanes.sweeps()) {
      while (code[0].op == Op::kSeek || code[0].op == Op::kMove) code = code.subspan(1);
      const size_t loops = std::ranges::find_if_not(code, is_pool, &Instruction::op) - code.begin();
      write_sweep(code.first(loops), lanes.operations(sweep), lanes.positions(sweep));
      code = code.subspan(2 * loops + sweep.operations);
    }
    write_ballot(strand, strand.code.subspan(lanes.instructions()));
    if (!reads_ || !votes_) c_.line("(void)x, (void)t, (void)a;");
    c_.line("}}");
    return c_.text();
  }

 private:
  std::string cell(int32_t offset, std::span<const int32_t> positions) {
    const auto [lowest, highest] = std::ranges::minmax(positions);
    const bool is_inside = lowest + offset >= 0 && std::cmp_less(highest + offset, width_);
    if (!in_loop_ && !is_inside) return "0";
    reads_ = true;
    if (in_loop_) {
      uses_cursor_ = true;
      const std::string index =
          offset == 0 ? "c" : fmt::format("c {} {}", offset < 0 ? '-' : '+', std::abs(offset));
      return is_inside ? fmt::format("x[{}]", index) : fmt::format("at(x, {})", index);
    }
    const size_t index = lowest + offset;
    return fmt::format("x[{}]{}", index,
                       names_.empty() ? "" : fmt::format(" /* {} */", c_string(names_[index])));
  }

  void write_sweep(std::span<const Instruction> loops, std::span<const Instruction> body,
                   std::span<const int32_t> positions) {
    in_loop_ = !loops.empty();
    uses_cursor_ = false;
    if (in_loop_) {
      c_.line("{{");
      c_.line("const int32_t entry = a;");
      c_.line("int32_t pooled = {};", loops[0].op == Op::kLowest ? 255 : 0);
      std::string cursor = fmt::to_string(positions[0]);
      for (size_t i = 0; i < loops.size(); ++i) {
        c_.line("for (int32_t i{0} = 0; i{0} < {1}; ++i{0}) {{", i, loops[i].a);
        cursor += fmt::format(" + {} * i{}", loops[i].b, i);
      }
      c_.line("const int32_t c = {};", cursor);
      c_.line("a = entry;");
    }
    for (const Instruction& in : body) {
      const std::string source =
          in.source == Source::kCell ? cell(in.a, positions)
          : in.source == Source::kRise
              ? fmt::format("SaturatedSub({}, {})", cell(in.a, positions), cell(in.b, positions))
              : fmt::to_string(in.a);
      c_.line("a = {};", c_operation(in.op, "", source, fmt::to_string(in.b)));
    }
    if (!in_loop_) return;
    if (!uses_cursor_) c_.line("(void)c;");
    c_.line("pooled = {};", c_operation(loops[0].op, "", "a", "", "pooled"));
    for (size_t i = 0; i < loops.size(); ++i) c_.line("}}");
    c_.line("a = pooled;");
    c_.line("}}");
  }

  void write_ballot(Strand strand, std::span<const Instruction> code) {
    size_t aim = 0;
    for (const Instruction& in : code) {
      if (in.op == Op::kAim) aim = in.a;
      if (in.source == Source::kConstant)
        c_.line("a = {};", c_operation(in.op, "", fmt::to_string(in.a), ""));
      if (in.op != Op::kVote) continue;
      for (size_t tally = aim; const uint8_t item : in.list(strand.bytes)) {
        const int weight = list_item(Operand::kWeights, item);
        if (weight != 0)
          c_.line("t[{}] {}= {}u * (uint32_t)a;", tally % kTallyCount, weight < 0 ? '-' : '+',
                  std::abs(weight));
        votes_ = votes_ || weight != 0;
        ++tally;
      }
    }
  }

  size_t width_;
  const std::vector<std::string>& names_;
  CBlock c_;
  bool in_loop_ = false, uses_cursor_ = false, reads_ = false, votes_ = false;
};

void write_case(const Form& form, CBlock& c) {
  const auto operand = [&](size_t which) {
    const std::string digits =
        fmt::format("operand(digits, code, {}, {})", which, form.operand_count());
    return form.operands[which] == Operand::kUnsigned ? digits
                                                      : fmt::format("with_sign({})", digits);
  };
  const auto cell = [&](size_t which) { return fmt::format("at(s->x, c + {})", operand(which)); };
  c.line("case 0x{:02X}: /* {} */ {{", form.opcode, form.mnemonic);
  if (is_pool(form.op)) {
    c.line("const int32_t passes = {}, stride = {}, entry = a;", operand(0), operand(1));
    c.line("const uint8_t *const body = code;");
    c.line("a = {};", form.op == Op::kLowest ? 255 : 0);
    c.line("for (int32_t pass = 0; pass < passes; ++pass) {{");
    c.line("code = run(s, body, entry, c + pass * stride, 1);");
    c.line("a = {};", c_operation(form.op, "", "s->result", ""));
    c.line("}}");
  } else if (form.op == Op::kEnd || form.op == Op::kDone) {
    c.line("s->result = a;");
    c.line("if (is_inner) return {};", form.op == Op::kEnd ? "code" : "digits - 1");
  } else if (form.op == Op::kSeek || form.op == Op::kMove) {
    c.line("c {}= {};", form.op == Op::kMove ? "+" : "", operand(0));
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

std::string c_operation(Op op, std::string_view family, std::string_view source,
                        std::string_view second_operand, std::string_view accumulator) {
  std::string_view formula;
#define RATOON_FORMULA(name, result) \
  if (op == Op::name) formula = #result;
  RATOON_BYTE_OPERATIONS(RATOON_FORMULA)
  RATOON_WIDE_OPERATIONS(RATOON_FORMULA)
  RATOON_POOLS(RATOON_FORMULA)
#undef RATOON_FORMULA
  std::string text;
  for (size_t at = 0, end = 0; at < formula.size(); at = end) {
    end = std::max(at + 1, std::min(formula.find_first_of("(), ", at), formula.size()));
    const std::string_view word = formula.substr(at, end - at);
    if (word.size() > 1) text += family;
    text += word == "a" ? accumulator : word == "s" ? source : word == "k" ? second_operand : word;
  }
  return text;
}

bool is_voter(Strand strand) {
  LaneCode lanes;
  lanes.compile(strand.code);
  return std::ranges::all_of(strand.code.subspan(lanes.instructions()), is_ballot_part);
}

std::string c_voter(Strand strand, size_t index, size_t width,
                    const std::vector<std::string>& names) {
  return VoterWriter(width, names).write(strand, index);
}

std::span<const CHelper> c_voter_helpers() { return kVoterHelpers; }

std::string c_interpreter(ByteView voters) {
  CBlock c;
  c.line("struct state {{ const uint8_t *x; uint32_t *t; int32_t result; }};\n");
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
  for (const uint8_t byte : std::set(voters.begin(), voters.end())) {
    const bool is_instruction =
        byte < kOperandFlag && kForms[byte].op > Op::kNop && kForms[byte].op != Op::kElse;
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
  c.line("s.x = x, s.t = t;");
  c.line("for (const uint8_t *code = bytecode; code < bytecode + sizeof bytecode; ++code) {{");
  c.line("code = run(&s, code, 0, 0, 0);");
  c.line("}}");
  c.line("}}");
  Bytes ended(voters.begin(), voters.end());
  ended.push_back(kSeparator);
  return c_array("static const uint8_t bytecode[]", ended, kCInteger) + '\n' + c.text();
}

}  // namespace ratoon
