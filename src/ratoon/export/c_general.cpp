// Any strand as C, statement by statement, with the machine's 64-bit values.

#include "ratoon/export/c_strands.h"
#include "ratoon/machine/interpreter.h"

namespace ratoon {
namespace {

#define RATOON_WIDE(name, parameters, result) \
  {"Wide" name, "static int64_t Wide" name "(" parameters ") { return " result "; }"}
#define RATOON_PAIR(name, result) RATOON_WIDE(name, "int64_t a, int64_t b", result)
constexpr CHelper kMachineHelpers[] = {
    RATOON_PAIR("Add", "(int64_t)((uint64_t)a + (uint64_t)b)"),
    RATOON_PAIR("Sub", "(int64_t)((uint64_t)a - (uint64_t)b)"),
    RATOON_PAIR("Mul", "(int64_t)((uint64_t)a * (uint64_t)b)"),
    RATOON_PAIR("Div", "b == 0 ? a : b == -1 ? WideSub(0, a) : a / b"),
    RATOON_PAIR("Mod", "b == 0 ? a : b == -1 ? 0 : a % b"),
    RATOON_PAIR("Min", "a < b ? a : b"),
    RATOON_PAIR("Max", "a > b ? a : b"),
    RATOON_PAIR("And", "a & b"),
    RATOON_PAIR("Or", "a | b"),
    RATOON_PAIR("Xor", "a ^ b"),
    RATOON_WIDE("Invert", "int64_t a", "WideSub(255, a)"),
    RATOON_PAIR("SaturatedAdd",
                "(a < 0) != (b < 0) ? WideMax(0, WideMin(a + b, 255))\n    : a < 0 ? 0 : "
                "WideMin(WideMin(a, 255) + WideMin(b, 255), 255)"),
    RATOON_PAIR("SaturatedSub", "a <= b ? 0 : (uint64_t)a - (uint64_t)b > 255 ? 255 : a - b"),
    RATOON_PAIR("WrappedAdd", "WideAdd(a, b) & 255"),
    RATOON_PAIR("AverageRound", "(a >> 1) + (b >> 1) + ((a | b) & 1)"),
    RATOON_PAIR("Distance", "WideSub(WideMax(a, b), WideMin(a, b))"),
    RATOON_WIDE("KeepIfAtLeast", "int64_t a, int64_t b, int64_t c", "b >= c ? a : 0"),
    RATOON_WIDE("KeepIfEqual", "int64_t a, int64_t b, int64_t c", "b == c ? a : 0"),
    RATOON_PAIR("ApplyGain",
                "b == 0 || (a < 0) != (b < 0) ? 0\n    : a > 16777216 || a < -16777216 ? 255 : "
                "WideMin(a * b >> 16, 255)"),
    {"WideRoot", R"(static int64_t WideRoot(int64_t a) {
    uint64_t root = 0;
    for (uint64_t bit = (uint64_t)1 << 31; bit > 0 && a > 0; bit >>= 1) {
        if ((root + bit) * (root + bit) <= (uint64_t)a) root += bit;
    }
    return (int64_t)root;
})"},
    {"look_at",
     R"(static void look_at(struct view *v, const struct product *product, const uint8_t *bytes,
                    const uint32_t *words, int32_t length) {
    v->product = product, v->bytes = bytes, v->words = words, v->length = length, v->reversed = 0;
})"},
    {"length", R"(static int32_t length(const struct view *v, int size) {
    return (v->product != 0 ? v->product->length : v->length) / size;
})"},
    {"cell", R"(static int64_t cell(const struct view *v, int size, int64_t index) {
    const int32_t count = length(v, size);
    uint64_t bits = 0;
    if (index < 0 || index >= count) return 0;
    if (v->reversed) index = count - 1 - index;
    for (int i = 0; i < size; ++i) {
        const int32_t k = (int32_t)index * size + i;
        const uint8_t byte = v->words != 0 ? (uint8_t)(v->words[k / 4] >> 8 * (k % 4))
                             : v->product != 0 ? v->product->bytes[k] : v->bytes[k];
        bits |= (uint64_t)byte << 8 * i;
    }
    return size == 1 ? (int64_t)bits : (int64_t)(bits << (64 - 8 * size)) >> (64 - 8 * size);
})"},
    {"argmax", R"(static int64_t argmax(const struct view *v, int size) {
    int32_t best = 0;
    for (int32_t i = 1; i < length(v, size); ++i) best = cell(v, size, i) > cell(v, size, best) ? i : best;
    return best;
})"},
    {"emit", R"(static void emit(struct product *p, int64_t value, int size) {
    for (int i = 0; i < size; ++i) p->bytes[p->length++] = (uint8_t)((uint64_t)value >> 8 * i);
})"},
    {"print", R"(static void print(struct product *p, int64_t value) {
    const uint64_t size = value < 0 ? 0 - (uint64_t)value : (uint64_t)value;
    uint64_t unit = 1;
    if (value < 0) emit(p, '-', 1);
    while (size / unit >= 10) unit *= 10;
    for (; unit > 0; unit /= 10) emit(p, (int64_t)('0' + size / unit % 10), 1);
})"},
    {"copy", R"(static void copy(struct product *p, const struct view *v, int size) {
    for (int32_t i = 0; i < length(v, size); ++i) emit(p, cell(v, size, i), size);
})"},
    {"vote", R"(static void vote(uint32_t *t, int32_t tally, int64_t value, int weight) {
    if ((tally & 255) < TALLIES) t[tally & 255] += (uint32_t)weight * (uint32_t)value;
})"}};
#undef RATOON_PAIR
#undef RATOON_WIDE

class StrandWriter {
 public:
  // Steps are counted only if the strand could use up its share of the machine's budget.
  StrandWriter(const Program& program, size_t index, Bound bound)
      : program_(program),
        index_(index),
        strand_(program.strand(index)),
        share_(Budget().share(program.strand_count()).steps),
        counts_steps_(bound.steps > share_) {}

  std::string write() {
    c_.line("static void strand_{}(struct machine *m) {{", index_);
    c_.line("struct product *const p = &m->product_{};", index_);
    c_.line(
        "int64_t a = 0, c = 0, r0 = 0, r1 = 0, r2 = 0, r3 = 0, r4 = 0, r5 = 0, r6 = 0, r7 = 0;");
    c_.line("int32_t aim = 0{};", counts_steps_ ? fmt::format(", steps = {}", share_) : "");
    c_.line("int size = 1;");
    c_.line("struct view v;");
    c_.line("look_at(&v, 0, m->x, 0, $$_INPUT_BYTES);");
    c_.line("p->bytes = m->bytes_{}, p->length = 0, p->is_output = 0;", index_);
    for (size_t at = 0; at < strand_.code.size(); ++at) write_instruction_at(at);
    c_.line("(void)a, (void)c, (void)aim, (void)size;");
    c_.line("(void)r0, (void)r1, (void)r2, (void)r3, (void)r4, (void)r5, (void)r6, (void)r7;");
    c_.line("}}");
    return tables_ + c_.text();
  }

 private:
  static std::string cell(int32_t offset) {
    return fmt::format("cell(&v, size, WideAdd(c, {}))", offset);
  }

  static std::string source(const Instruction& in) {
    if (in.source == Source::kCell) return cell(in.a);
    if (in.source == Source::kRise)
      return fmt::format("WideSaturatedSub({}, {})", cell(in.a), cell(in.b));
    return fmt::format("{}{}", in.source == Source::kRegister ? "r" : "", in.a);
  }

  std::string condition(const Instruction& in) const {
    if (in.op == Op::kIfRange) return fmt::format("a >= {} && a <= {}", in.a, in.b);
    if (in.op == Op::kIfLast) return "c == length(&v, size) - 1";
    if (in.op != Op::kIfIn) {
      const char* sign = in.op == Op::kIfEqual     ? "=="
                         : in.op == Op::kIfUnequal ? "!="
                         : in.op == Op::kIfLess    ? "<"
                                                   : ">";
      return fmt::format("a {} {}", sign, source(in));
    }
    std::string any = "0";
    for (const uint8_t item : in.list(strand_.bytes))
      any += fmt::format(" || a == {}", digit_of(item));
    return any;
  }

  void spend(const Instruction& in) {
    if (!counts_steps_) return;
    const size_t tags =
        program_.tags_before(in.op == Op::kBind ? index_ : program_.strand_count()).size();
    const std::string extra = find_form(in.op, in.source)->takes_list() ? fmt::format(" + {}", in.b)
                              : in.op == Op::kCopy || in.op == Op::kArgmax ? " + length(&v, size)"
                              : in.op == Op::kBind || in.op == Op::kCode
                                  ? fmt::format(" + {}", tags)
                                  : "";
    c_.line("if ((steps -= 1{}) < 0) return;", extra);
  }

  void open_loop(const Instruction& in, size_t n) {
    const bool is_over_view = in.op == Op::kEach || in.op == Op::kScan;
    c_.line("{{");
    c_.line("const int64_t passes{} = {};", n,
            is_over_view          ? "length(&v, size)"
            : in.op == Op::kTimes ? "a"
                                  : fmt::to_string(in.a));
    if (in.op != Op::kTimes) c_.line("const int64_t cursor{} = c;", n);
    if (is_over_view) c_.line("const struct view view{} = v;", n);
    if (is_pool(in.op)) c_.line("int64_t entry{0} = a, pooled{0} = a;", n);
    c_.line("for (int64_t i{0} = 0; i{0} < passes{0}; ++i{0}) {{", n);
    if (is_over_view) c_.line("v = view{0}, c = i{0};", n);
    if (in.op == Op::kEach) c_.line("a = cell(&v, size, c);");
    if (is_counted(in.op)) c_.line("c = WideAdd(cursor{0}, i{0} * {1});", n, in.b);
    if (is_pool(in.op)) c_.line("a = entry{};", n);
  }

  void close_block(Op op, size_t n) {
    if (is_pool(op)) {
      c_.line("a = pooled{0} = i{0} > 0 ? {1} : a;", n,
              c_operation(op, "Wide", "a", "", fmt::format("pooled{}", n)));
    }
    c_.line("}}");
    if (!is_loop(op) || op == Op::kWhile) return;
    if (op != Op::kTimes) c_.line("c = cursor{};", n);
    c_.line("}}");
  }

  void view_code(int32_t motif, size_t at) {
    const auto tags = program_.tags_before(program_.strand_count());
    const ByteView bytes = program_.strand(nearest_strand(tags, motif).value_or(index_)).bytes;
    tables_ +=
        c_array(fmt::format("static const uint8_t code_{}_{}[]", index_, at), bytes, kCInteger);
    c_.line("look_at(&v, 0, code_{}_{}, 0, {});", index_, at, bytes.size());
  }

  void write_instruction_at(size_t at) {
    const Instruction& in = strand_.code[at];
    spend(in);
    if (is_branch(in.op)) return c_.line("if ({}) {{", condition(in));
    if (in.op == Op::kWhile) return c_.line("while (a != 0) {{");
    if (is_loop(in.op)) return open_loop(in, at);
    switch (in.op) {
      case Op::kEnd: return close_block(strand_.code[in.jump].op, in.jump);
      case Op::kElse: return c_.line("}} else {{");
      case Op::kHalt: return c_.line("return;");
      case Op::kStore: return c_.line("r{} = a;", in.a);
      case Op::kSwap: return c_.line("a ^= r{0}, r{0} ^= a, a ^= r{0};", in.a);
      case Op::kCount: return c_.line("r{0} = WideAdd(r{0}, 1);", in.a);
      case Op::kGather: return c_.line("r{0} = WideAdd(r{0}, a);", in.a);
      case Op::kSeek: return c_.line("c = {};", in.a);
      case Op::kMove: return c_.line("c = WideAdd(c, {});", in.a);
      case Op::kJump: return c_.line("c = a;");
      case Op::kPosition: return c_.line("a = c;");
      case Op::kLength: return c_.line("a = length(&v, size);");
      case Op::kArgmax: return c_.line("a = argmax(&v, size);");
      case Op::kCells: return c_.line("size = {};", byte_count(in.a));
      case Op::kReverse: return c_.line("v.reversed = !v.reversed;");
      case Op::kInput: return c_.line("look_at(&v, 0, m->x, 0, $$_INPUT_BYTES);");
      case Op::kOwn: return c_.line("look_at(&v, p, 0, 0, 0);");
      case Op::kTallies:
        return c_.line("look_at(&v, 0, 0, m->t, {}), size = 4;",
                       4 * std::min<size_t>(in.a, kTallyCount));
      case Op::kCode: return view_code(in.a, at);
      case Op::kBind: {
        const auto producer = nearest_strand(program_.tags_before(index_), in.a);
        const bool produces = producer && !is_lone_voter(program_.strand(*producer));
        return c_.line("look_at(&v, {}, m->x, 0, 0);",
                       produces ? fmt::format("&m->product_{}", *producer) : "0");
      }
      case Op::kEmit: return c_.line("emit(p, a, {});", byte_count(in.a));
      case Op::kPrint: return c_.line("print(p, a);");
      case Op::kCopy: return c_.line("copy(p, &v, size);");
      case Op::kDrop:
        return c_.line("p->length = p->length < {0} ? 0 : p->length - {0};", byte_count(in.a));
      case Op::kOutput: return c_.line("p->is_output = 1;");
      case Op::kAim: return c_.line("aim = {};", in.a);
      case Op::kSay:
        for (const uint8_t item : in.list(strand_.bytes))
          c_.line("emit(p, {}, 1);", digit_of(item));
        return;
      case Op::kVote:
        for (size_t i = 0; const uint8_t item : in.list(strand_.bytes)) {
          c_.line("vote(m->t, aim + {}, a, {});", i++, list_item(Operand::kWeights, item));
        }
        return;
      default: c_.line("a = {};", c_operation(in.op, "Wide", source(in), fmt::to_string(in.b)));
    }
  }

  const Program& program_;
  size_t index_;
  Strand strand_;
  size_t share_;
  bool counts_steps_;
  std::string tables_;
  CBlock c_;
};

}  // namespace

std::string c_general_strand(const Program& program, size_t index, Bound bound) {
  return StrandWriter(program, index, bound).write();
}

std::string c_machine(const Program& program, std::span<const Bound> bounds, std::string strands) {
  CBlock c;
  c.line("struct product {{ uint8_t *bytes; int32_t length; int is_output; }};\n");
  c.line("/* What a strand reads: a product, or plain bytes, or the tallies. */");
  c.line("struct view {{");
  c.line("const struct product *product;");
  c.line("const uint8_t *bytes;");
  c.line("const uint32_t *words;");
  c.line("int32_t length;");
  c.line("int reversed;");
  c.line("}};\n");
  c.line("struct machine {{");
  c.line("const uint8_t *x;");
  c.line("uint32_t *t;");
  for (size_t i = 0; i < bounds.size(); ++i) {
    if (is_lone_voter(program.strand(i))) continue;
    c.line("struct product product_{};", i);
    c.line("uint8_t bytes_{}[{:.0f}];", i, std::max(1.0, bounds[i].product_bytes));
  }
  c.line("}};\n");
  return c.text() + with_helpers(kMachineHelpers, std::move(strands));
}

}  // namespace ratoon
