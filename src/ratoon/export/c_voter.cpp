// Voters as plain C.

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
    {"Add", "static inline int32_t Add(int32_t a, int32_t b) { return a + b; }"},
    {"Mul", "static inline int32_t Mul(int32_t a, int32_t b) { return a * b; }"},
    {"Root", R"(static int32_t Root(int32_t a) {
    int32_t root = 0;
    for (int32_t bit = 2048; bit > 0; bit >>= 1) root += (root + bit) * (root + bit) <= a ? bit : 0;
    return root;
})"},
    {"ApplyGain", R"(static inline int32_t ApplyGain(int32_t a, int32_t gain) {
    return a <= 0 ? 0 : a > 255 * (int32_t)65536 / gain ? 255 : a * gain >> 16;
})"},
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
     "static inline int32_t at(const uint8_t *x, int32_t size, int32_t i) { return (uint32_t)i < "
     "(uint32_t)size ? x[i] : 0; }"},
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

class VoterWriter {
 public:
  VoterWriter(const PlacedVoter& placed, const std::vector<std::string>& names)
      : placed_(placed), names_(names) {}

  std::string write(size_t index) {
    const Voter& voter = placed_.voter;
    c_.line("static void strand_{}(const uint8_t *x, uint32_t *t{}) {{", index,
            voter.stands_alone() ? "" : ", uint8_t *p");
    c_.line("int32_t a = 0;");
    if (placed_.source) c_.line("x = p + {};", *placed_.source);
    if (voter.product_bytes() > 0) c_.line("p += {};", placed_.product);
    for (const Stage& stage : voter.stages) write_stage(stage);
    for (const Vote vote : voter.constant_votes) write_vote(vote, "");
    if (!reads_ || !votes_) c_.line("(void)x, (void)t, (void)a;");
    c_.line("}}");
    return c_.text();
  }

 private:
  std::string cell(int32_t offset, const Stage& stage) {
    const auto [lowest, highest] = stage.cursors();
    const bool is_inside =
        lowest + offset >= 0 && std::cmp_less(highest + offset, placed_.source_bytes);
    const bool in_loop = !stage.grid.empty() || !stage.sweep.loops.empty();
    if (!in_loop && !is_inside) return "0";
    reads_ = true;
    if (in_loop) {
      uses_cursor_ = true;
      const std::string index =
          offset == 0 ? "c" : fmt::format("c {} {}", offset < 0 ? '-' : '+', std::abs(offset));
      return is_inside ? fmt::format("x[{}]", index)
                       : fmt::format("at(x, {}, {})", placed_.source_bytes, index);
    }
    const size_t index = lowest + offset;
    const bool is_named = !names_.empty() && !placed_.source;
    return fmt::format("x[{}]{}", index,
                       is_named ? fmt::format(" /* {} */", c_string(names_[index])) : "");
  }

  void open_loops(std::span<const Instruction> loops, char letter, std::string& cursor) {
    for (size_t i = 0; i < loops.size(); ++i) {
      c_.line("for (int32_t {0}{1} = 0; {0}{1} < {2}; ++{0}{1}) {{", letter, i, loops[i].a);
      cursor += fmt::format(" + {} * {}{}", loops[i].b, letter, i);
    }
  }

  void write_body(const Stage& stage, const std::string& cursor) {
    const bool in_loop = !stage.grid.empty() || !stage.sweep.loops.empty();
    uses_cursor_ = false;
    if (in_loop) c_.line("const int32_t c = {};", cursor);
    for (const Instruction& in : stage.sweep.body) {
      const std::string source =
          in.source == Source::kCell ? cell(in.a, stage)
          : in.source == Source::kRise
              ? fmt::format("SaturatedSub({}, {})", cell(in.a, stage), cell(in.b, stage))
              : fmt::to_string(in.a);
      c_.line("a = {};", c_operation(in.op, "", source, fmt::to_string(in.b)));
    }
    if (in_loop && !uses_cursor_) c_.line("(void)c;");
  }

  void write_sweep(const Stage& stage, std::string cursor) {
    const ByteSweep& sweep = stage.sweep;
    if (sweep.loops.empty()) return write_body(stage, cursor);
    c_.line("{{");
    if (!stage.loads()) c_.line("const int32_t entry = a;");
    c_.line("int32_t pooled = {};", sweep.pool() == Op::kLowest ? 255 : 0);
    open_loops(sweep.loops, 'i', cursor);
    if (!stage.loads()) c_.line("a = entry;");
    write_body(stage, cursor);
    c_.line("pooled = {};", c_operation(sweep.pool(), "", "a", "", "pooled"));
    for (size_t i = 0; i < sweep.loops.size(); ++i) c_.line("}}");
    c_.line("a = pooled;");
    c_.line("}}");
  }

  void write_stage(const Stage& stage) {
    std::string cursor = fmt::to_string(stage.start);
    open_loops(stage.grid, 'g', cursor);
    write_sweep(stage, cursor);
    if (const auto& [takes_root, offset, gain] = stage.scaling; gain > 0)
      c_.line("a = ApplyGain({} - {}, {});", takes_root ? "Root(a)" : "a", offset, gain);
    // Without `volatile`, a loop that only copies or fills could become a library call.
    const bool may_copy = stage.sweep.loops.empty() && stage.sweep.body.size() == 1;
    if (stage.emits) c_.line("*{}p++ = (uint8_t)a;", may_copy ? "(volatile uint8_t *)" : "");
    for (size_t i = 0; i < stage.grid.size(); ++i) c_.line("}}");
    for (const Vote vote : stage.votes) write_vote(vote, " * (uint32_t)a");
  }

  void write_vote(Vote vote, std::string_view times) {
    c_.line("t[{}] {}= {}u{};", vote.tally, vote.weight < 0 ? '-' : '+',
            std::abs(int64_t{vote.weight}), times);
    votes_ = votes_ || !times.empty();
  }

  const PlacedVoter& placed_;
  const std::vector<std::string>& names_;
  CBlock c_;
  bool uses_cursor_ = false, reads_ = false, votes_ = false;
};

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

bool is_lone_voter(Strand strand) {
  const std::optional<Voter> voter = Voter::parse(strand);
  return voter && voter->stands_alone();
}

std::string c_voter(const PlacedVoter& placed, size_t index,
                    const std::vector<std::string>& names) {
  return VoterWriter(placed, names).write(index);
}

std::span<const CHelper> c_voter_helpers() { return kVoterHelpers; }

}  // namespace ratoon
