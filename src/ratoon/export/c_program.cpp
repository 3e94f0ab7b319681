// A whole program as C.

#include "ratoon/export/c_file.h"
#include "ratoon/export/c_strands.h"
#include "ratoon/machine/interpreter.h"
#include "ratoon/machine/reads.h"

namespace ratoon {
namespace {

constexpr double kMaxProductBytes = 1 << 20;

void check_exportable(const Program& program, std::span<const Bound> bounds) {
  double products = 0;
  for (size_t i = 0; i < bounds.size(); ++i) {
    if (program.strand(i).has(Op::kExec)) {
      throw InputError(
          "strand {} runs data as code, with `exec`, so its instructions are not known beforehand",
          i);
    }
    products += bounds[i].product_bytes;
    if (products > kMaxProductBytes ||
        bounds[i].product_bytes > Budget().share(bounds.size()).memory) {
      throw InputError(
          "strand {} may write more bytes than a stack can hold, and C without a heap needs a "
          "bound",
          i);
    }
  }
}

// Those that are read, or are scores, or that a voter writes without a check.
size_t tallies_needed(const Program& program, size_t scores) {
  size_t count = scores;
  for (size_t i = 0; i < program.strand_count(); ++i) {
    size_t aim = 0;
    for (const Instruction& in : program.strand(i).code) {
      if (in.op == Op::kAim) aim = in.a;
      if (in.op == Op::kVote) count = std::max(count, aim + in.b);
      if (in.op == Op::kTallies) count = std::max<size_t>(count, in.a);
    }
  }
  return std::min(count, kTallyCount);
}

// All strands but the last as voters, if the last is the usual one and all run to their ends. A
// product takes the first place past those that are still to be read.
std::optional<std::vector<PlacedVoter>> place_voters(const Program& program, const Schema& schema,
                                                     std::span<const Bound> bounds) {
  const size_t count = program.strand_count();
  if (count == 0 || !std::ranges::equal(program.strand(count - 1).bytes, final_strand(schema)))
    return std::nullopt;
  std::vector<PlacedVoter> voters;
  std::vector<std::optional<size_t>> producers(count - 1);
  std::vector<size_t> last_reader(count - 1);
  for (size_t i = 0; i + 1 < count; ++i) {
    std::optional<Voter> voter = Voter::parse(program.strand(i));
    if (!voter || bounds[i].steps > Budget().share(count).steps) return std::nullopt;
    if (voter->motif) producers[i] = nearest_strand(program.tags_before(i), *voter->motif);
    if (producers[i]) last_reader[*producers[i]] = i;
    voters.push_back({std::move(*voter), std::nullopt, schema.width()});
  }
  std::vector<size_t> live;  // In rising order of their places.
  for (size_t i = 0; i < voters.size(); ++i) {
    PlacedVoter& placed = voters[i];
    if (placed.voter.motif) {
      placed.source = producers[i] ? voters[*producers[i]].product : 0;
      placed.source_bytes = producers[i] ? voters[*producers[i]].voter.product_bytes() : 0;
    }
    while (!live.empty() && last_reader[live.back()] < i) live.pop_back();
    if (!live.empty())
      placed.product = voters[live.back()].product + voters[live.back()].voter.product_bytes();
    live.push_back(i);
  }
  return voters;
}

// The usual last strand only picks the highest score, which plain C does better.
std::string c_voters(const Program& program, std::span<const PlacedVoter> voters,
                     const Schema& schema, bool compact) {
  size_t product_bytes = 0;
  for (const PlacedVoter& placed : voters) {
    if (placed.voter.stands_alone()) continue;
    product_bytes =
        std::max({product_bytes, size_t{1}, placed.product + placed.voter.product_bytes()});
  }
  if (compact) return c_interpreter(program, voters, product_bytes) + '\n';
  const std::vector<std::string> names = schema.input_names();
  std::string strands;
  CBlock c;
  c.line("static void run_voters(const uint8_t *x, uint32_t *t) {{");
  if (product_bytes > 0) c.line("uint8_t p[{}];", product_bytes);
  c.line("(void)x, (void)t;");
  for (size_t i = 0; i < voters.size(); ++i) {
    strands += c_voter(voters[i], i, names) + '\n';
    c.line("strand_{}(x, t{});", i, voters[i].voter.stands_alone() ? "" : ", p");
  }
  c.line("}}\n");
  return strands + c.text();
}

// Lists in `general` the strands that work on the machine.
std::string c_any_strands(const Program& program, std::span<const Bound> bounds,
                          const Schema& schema, std::vector<size_t>& general) {
  const std::vector<std::string> names = schema.input_names();
  std::string strands;
  CBlock c;
  c.line("static void run_strands(struct machine *m, const uint8_t *x, uint32_t *t) {{");
  c.line("m->x = x, m->t = t;");
  for (size_t i = 0; i < program.strand_count(); ++i) {
    const bool votes = is_lone_voter(program.strand(i));
    strands += votes ? c_voter({*Voter::parse(program.strand(i)), {}, schema.width()}, i, names)
                     : c_general_strand(program, i, bounds[i]);
    strands += '\n';
    c.line("strand_{}({});", i, votes ? "x, t" : "m");
    if (!votes) general.push_back(i);
  }
  c.line("}}\n");
  return c_machine(program, bounds, std::move(strands)) + c.text();
}

// Opens a function that runs the program. Without `volatile`, the loop would become a library call.
void open_with_tallies(std::string_view signature, CBlock& c) {
  c.line("{} {{", signature);
  c.line("uint32_t t[TALLIES];");
  c.line("for (int i = 0; i < TALLIES; ++i) ((volatile uint32_t *)t)[i] = 0;");
}

void write_scores(std::string_view run, CBlock& c) {
  open_with_tallies("void $_scores(const uint8_t *input, int32_t *scores)", c);
  c.line("{}", run);
  c.line("for (int i = 0; i < $$_SCORES; ++i) ((volatile int32_t *)scores)[i] = (int32_t)t[i];");
  c.line("}}");
}

void write_answer(std::span<const size_t> producers, CBlock& c) {
  c.line("\n/* The output is the magic number, and then the class. */");
  open_with_tallies("int $_predict(const uint8_t *input)", c);
  c.line("struct machine m;");
  c.line("uint32_t output = 0;");
  c.line("int count = 0;");
  c.line("run_strands(&m, input, t);");
  for (const size_t index : producers) {
    c.line(
        "for (int32_t i = 0; m.product_{0}.is_output && i < m.product_{0}.length && count < 3; "
        "++i, ++count) {{",
        index);
    c.line("output = output << 8 | m.bytes_{}[i];", index);
    c.line("}}");
  }
  c.line(
      "return count == 3 && output >> 8 == 0x{:02X}{:02X} ? (int)(output & 255) % $$_SCORES : -1;",
      kMagicNumber[0], kMagicNumber[1]);
  c.line("}}");
}

}  // namespace

CScorer c_scorer(const ProgramModel& model, const Schema& schema, bool compact) {
  const Program program(model.bytecode);
  const std::vector<Bound> bounds = strand_bounds(program, schema.width());
  check_exportable(program, bounds);
  const auto voters = place_voters(program, schema, bounds);
  const bool is_plain = voters.has_value();
  if (compact && !is_plain)
    throw InputError(
        "the compact form takes only voters and the usual last strand, as strand-level evolution "
        "makes them");

  CScorer scorer{fmt::format("#define TALLIES {}\n\n", tallies_needed(program, schema.outputs())),
                 !is_plain && !schema.is_regression()};
  if (is_plain) scorer.inputs_read = inputs_read(program, schema.width());
  std::vector<size_t> general;
  const std::string strands = is_plain ? c_voters(program, *voters, schema, compact)
                                       : c_any_strands(program, bounds, schema, general);
  CBlock c;
  write_scores(
      is_plain ? "run_voters(input, t);" : "{ struct machine m; run_strands(&m, input, t); }", c);
  if (scorer.answers) write_answer(general, c);
  scorer.code += with_helpers(c_voter_helpers(), strands + c.text());
  return scorer;
}

}  // namespace ratoon
