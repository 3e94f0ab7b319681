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
  // The usual last strand only picks the highest score, which plain C does better.
  size_t count = program.strand_count();
  std::vector<size_t> general;
  for (size_t i = 0; i < count; ++i) {
    if (!is_voter(program.strand(i))) general.push_back(i);
  }
  const bool picks_highest =
      !general.empty() && general.back() + 1 == count &&
      std::ranges::equal(program.strand(count - 1).bytes, final_strand(schema)) &&
      std::ranges::none_of(
          general, [&](size_t i) { return i + 1 < count && program.strand(i).has(Op::kOutput); });
  if (picks_highest && general.size() == 1) {
    general.clear();
    --count;
  }
  const bool is_plain = count < program.strand_count();
  if (compact && !is_plain)
    throw InputError(
        "the compact form takes only voters and the usual last strand, as strand-level evolution "
        "makes them");

  CScorer scorer{fmt::format("#define TALLIES {}\n\n", tallies_needed(program, schema.outputs())),
                 !is_plain && !schema.is_regression()};
  if (is_plain) scorer.inputs_read = inputs_read(program, schema.width());
  const std::vector<std::string> names = schema.input_names();
  std::string strands;
  Bytes voters;
  CBlock c;
  if (!compact) {
    c.line("static void {}const uint8_t *x, uint32_t *t) {{",
           is_plain ? "run_voters(" : "run_strands(struct machine *m, ");
    c.line("{};", is_plain ? "(void)x, (void)t" : "m->x = x, m->t = t");
  }
  for (size_t i = 0; i < count; ++i) {
    const Strand strand = program.strand(i);
    if (compact) {
      append_strand(voters, strand.bytes.subspan(operands_end(strand.bytes, 0)));
      continue;
    }
    const bool votes = is_voter(strand);
    strands += (votes ? c_voter(strand, i, schema.width(), names)
                      : c_general_strand(program, i, bounds[i])) +
               '\n';
    c.line("strand_{}({});", i, votes ? "x, t" : "m");
  }
  if (!compact) c.line("}}\n");
  write_scores(
      is_plain ? "run_voters(input, t);" : "{ struct machine m; run_strands(&m, input, t); }", c);
  if (scorer.answers) write_answer(general, c);
  if (compact) strands = c_interpreter(voters) + '\n';
  if (!is_plain) strands = c_machine(program, bounds, std::move(strands));
  scorer.code += with_helpers(c_voter_helpers(), strands + c.text());
  return scorer;
}

}  // namespace ratoon
