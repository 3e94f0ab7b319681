#include <numeric>

#include "ratoon/language/assembler.h"
#include "ratoon/language/disassembler.h"
#include "ratoon/machine/lane_executor.h"
#include "support/lanes_check.h"

namespace ratoon {
namespace {

constexpr Budget kSmallBudget{.steps = 3000, .memory = 200};

// Source for a strand that lanes can take, with every operation, source and pool among them.
std::string random_voter(int width, Random& random) {
  const auto cell = [&] { return fmt::format("@{}", random.between(-width / 2 - 2, width)); };
  std::string source = ".strand\n";
  for (int sweeps = random.between(1, 2); sweeps > 0; --sweeps) {
    source +=
        fmt::format("{} {}\n", random.one_in(2) ? "seek" : "move", random.between(0, width / 3));
    const std::array pools = {"highest", "lowest", "total", "sum"};
    const char* pool = random.pick(pools);
    for (int loops = random.between(0, 3); loops > 0; --loops) {
      source += fmt::format("{} {}, {}\n", pool, random.between(1, 4), random.between(-3, 5));
    }
    for (int length = random.between(1, 4); length > 0;) {
      const Form& form = random.pick(kForms);
      if (!keeps_to_bytes({form.op, form.source})) continue;
      --length;
      source += std::string(form.mnemonic) + " ";
      if (form.source == Source::kConstant) source += std::to_string(random.below(256));
      if (form.operands[0] == Operand::kOffset) source += cell();
      if (form.source == Source::kRise) source += " - " + cell();
      if (form.operands[1] == Operand::kUnsigned) source += fmt::format(", {}", random.below(256));
      source += "\n";
    }
    source += "done\n";
  }
  return source + fmt::format("aim {}\nvote {}, {}\n", random.one_in(8) ? 255 : random.below(3),
                              random.between(kMinWeight, kMaxWeight), random.between(-2, 2));
}

TEST(Interpreter, StopsRunawayStrandsAtTheirShareOfTheBudget) {
  const Program program(assemble("output\nload 1\nwhile\nsay \"a\"\n.strand\noutput\nsay \"b\""));
  Interpreter interpreter;
  // Three steps to enter the loop, then three for each pass.
  EXPECT_EQ(text_of(interpreter.run(program, {}, {.steps = 24})), "aaab");
  EXPECT_TRUE(interpreter.hit_budget());
  EXPECT_EQ(text_of(interpreter.run(program, {}, {.steps = 1000, .memory = 10})), "aaaaab");
  EXPECT_EQ(interpreter.steps(), 500 + 3);
  EXPECT_EQ(text_of(interpreter.run(Program(assemble("output\nsay \"c\"")), {})), "c");
  EXPECT_FALSE(interpreter.hit_budget());
}

TEST(Interpreter, RunsAnyBytesWithinTheBudgetAndAlwaysAlike) {
  Random random(0, "any bytes");
  Interpreter reused;
  size_t with_output = 0;
  for (int i = 0; i < 5000; ++i) {
    const Program program(random_bytes(random.below(300), random));
    const Bytes input = random_bytes(random.below(40), random);
    const ByteView view = input;
    const std::string output(text_of(reused.run(program, {&view, 1}, kSmallBudget)));
    ASSERT_LE(reused.steps(), kSmallBudget.steps);
    ASSERT_LE(output.size(), kSmallBudget.memory);
    ASSERT_EQ(text_of(Interpreter().run(program, {&view, 1}, kSmallBudget)), output);
    with_output += !output.empty();
  }
  EXPECT_GT(with_output, 100);
}

TEST(Interpreter, TakesAnyDepthOfNesting) {
  Bytes bytecode = assemble("output");
  for (int i = 0; i < 100000; ++i) write_instruction({.op = Op::kRepeat, .a = 1}, bytecode);
  write_instruction({Op::kPrint}, bytecode);
  EXPECT_EQ(text_of(Interpreter().run(Program(bytecode), {})), "0");
}

// Whether strand `index` has to wait for strand `earlier`.
bool waits_for(const Program& program, size_t index, size_t earlier) {
  const auto reads_tallies = [&](size_t strand) {
    return std::ranges::any_of(program.strand(strand).code, [](const Instruction& in) {
      return in.op == Op::kTallies || in.op == Op::kExec;
    });
  };
  const auto binds_it = [&](const Instruction& in) {
    return in.op == Op::kBind && nearest_strand(program.tags_before(index), in.a) == earlier;
  };
  // This interpreter keeps one set of tallies, so later votes must also wait for a reader.
  return reads_tallies(index) || reads_tallies(earlier) ||
         std::ranges::any_of(program.strand(index).code, binds_it);
}

TEST(Interpreter, GivesTheSameResultInEverySchedule) {
  Random random(0, "schedules");
  const Bytes input = random_bytes(20, random),
              real = assemble_file(RATOON_SOURCE_DIR "/programs/word_count.rasm");
  const ByteView view = input;
  size_t reordered = 0;
  for (int i = 0; i < 1000; ++i) {
    Bytes bytecode = mutated(real, random);
    for (int extra = 0; extra < 4; ++extra) append_strand(bytecode, random_bytes(25, random));
    const Program program(bytecode);
    Interpreter in_order, shuffled;
    const ByteView expected = in_order.run(program, {&view, 1}, kSmallBudget);

    shuffled.start(program, {&view, 1}, kSmallBudget);
    std::vector<size_t> waiting(program.strand_count());
    std::iota(waiting.begin(), waiting.end(), 0);
    while (!waiting.empty()) {
      const auto next = waiting.begin() + random.below(waiting.size());
      if (std::any_of(waiting.begin(), next,
                      [&](size_t other) { return waits_for(program, *next, other); }))
        continue;
      reordered += next != waiting.begin();
      shuffled.run_strand(*next);
      waiting.erase(next);
    }
    ASSERT_EQ(text_of(shuffled.finish()), text_of(expected)) << disassemble(bytecode);
    ASSERT_EQ(shuffled.tallies(), in_order.tallies());
  }
  EXPECT_GT(reordered, 1000);
}

TEST(LaneBlocks, StoreExamplesPositionByPosition) {
  on_every_simd_target([] {
    Random random(0, "transpose");
    for (const size_t width : {1, 15, 16, 17, 100}) {
      const Bytes bytes = random_bytes(width * 200, random);
      std::vector<const uint8_t*> examples(200);
      for (size_t i = 0; i < 200; ++i) examples[i] = &bytes[i * width];
      LaneBlocks blocks(width, 2);
      blocks.fill(1, examples);
      for (size_t i = 0; i < (width + 1) * kLanes; ++i) {
        ASSERT_EQ(blocks[1].bytes[i],
                  i / kLanes < width ? examples[i % kLanes % 200][i / kLanes] : 0);
      }
    }
  });
}

TEST(LaneExecutor, MatchesTheInterpreterOnVotersAndTheirMutants) {
  Random random(0, "voters");
  for (int i = 0; i < 40; ++i) {
    const int width = random.between(1, 40), count = random.between(1, 36);
    std::string source;
    for (int voter = 0; voter < count; ++voter) source += random_voter(width, random);
    const Bytes bytecode = assemble(source + ".strand\noutput\ntallies 4\ncopy");
    ASSERT_EQ(LaneExecutor(bytecode, width).strands_in_lanes(), count) << source;
    const Bytes inputs = random_bytes(width * (i % 8 == 0 ? 300 : 5), random);
    ASSERT_TRUE(lanes_match_interpreter(bytecode, inputs, width, {}));
    for (int mutant = 0; mutant < 10; ++mutant) {
      // The budget is near what a voter needs, so that some are cut short.
      const Budget budget{.steps = count * random.below(300)};
      ASSERT_TRUE(lanes_match_interpreter(mutated(bytecode, random),
                                          ByteView(inputs).first(width * 5), width, budget));
    }
  }
}

TEST(LaneExecutor, MatchesTheInterpreterOnRandomBytes) {
  Random random(0, "random programs");
  size_t in_lanes = 0;
  for (int i = 0; i < 300; ++i) {
    Bytes bytecode;
    for (int strand = 0; strand < 30; ++strand) {
      append_strand(bytecode, random_bytes(random.below(8), random));
      write_list(Op::kVote, std::array{random.between(kMinWeight, kMaxWeight)}, bytecode);
    }
    in_lanes += LaneExecutor(bytecode, 70).strands_in_lanes();
    ASSERT_TRUE(lanes_match_interpreter(bytecode, random_bytes(3 * 70, random), 70, kSmallBudget));
  }
  EXPECT_GT(in_lanes, 1000);
}

TEST(LaneExecutor, HandsTheRestOfAStrandToTheInterpreter) {
  Random random(0, "hand over");
  for (int i = 0; i < 100; ++i) {
    const Bytes bytecode = assemble(random_voter(20, random) + "output\nemit\nadd @1\nprint");
    const Bytes inputs = random_bytes(20 * 5, random);
    ASSERT_TRUE(lanes_match_interpreter(bytecode, inputs, 20, {}));
    ASSERT_TRUE(lanes_match_interpreter(mutated(bytecode, random), inputs, 20,
                                        {.steps = random.below(200)}));
  }
}

TEST(LaneExecutor, SumsTheHeaviestVotesWithoutOverflow) {
  std::string source;
  for (int i = 0; i < 40; ++i) source += ".strand\nnot\nvote 63, -64\nvote 63, -64\nvote 2\n";
  EXPECT_TRUE(lanes_match_interpreter(assemble(source), Bytes(1), 1, {}));
}

TEST(LaneCode, CountsTheStepsThatTheInterpreterTakes) {
  Random random(0, "steps");
  for (int i = 0; i < 200; ++i) {
    const Program program(assemble(random_voter(20, random)));
    LaneCode code;
    code.compile(program.strand(0).code);
    ASSERT_EQ(code.instructions() + 2, program.strand(0).code.size());
    const size_t vote_steps = 4;  // An `aim`, and a `vote` of two weights.
    Interpreter interpreter;
    interpreter.run(program, {});
    ASSERT_EQ(code.steps() + vote_steps, interpreter.steps());
  }
}

}  // namespace
}  // namespace ratoon
