#include "ratoon/machine/liveness.h"

#include "ratoon/language/assembler.h"
#include "ratoon/language/disassembler.h"
#include "ratoon/machine/interpreter.h"
#include "support/support.h"

namespace ratoon {
namespace {

Bytes live(std::string_view source) { return live_code(Program(assemble(source))).bytecode; }

TEST(LiveCode, LeavesOutWhatCannotReachTheOutput) {
  const Bytes plain = assemble("output\nload @1\nemit");
  EXPECT_EQ(live("nop\nload 5\noutput\nload @1\nstore r2\nemit\nadd 3"), plain);
  EXPECT_EQ(live("output\neach\ncount r1\nend\nload @1\nemit\nhalt\nprint"), plain);
  EXPECT_EQ(live("load @0\nvote 3\n.strand a\nsay 1\n.strand\noutput\nload @1\nrepeat 0, "
                 "1\nprint\nend\nemit"),
            plain);
  EXPECT_TRUE(live("say \"unheard\"").empty());
  const Bytes self_reading = assemble("nop\noutput\ncode 0\ncopy");
  EXPECT_EQ(live_code(Program(self_reading)).bytecode, self_reading);
}

TEST(LiveCode, GivesTheOutputOfAnyProgramThatKeepsToItsBudget) {
  Random random(0, "live code");
  Interpreter original, pruned;
  size_t compared = 0, bytes_before = 0, bytes_after = 0;
  for (int i = 0; i < 6000; ++i) {
    Bytes bytecode;
    for (int strand = random.between(1, 3); strand > 0; --strand) {
      append_strand(bytecode, Bytes{static_cast<uint8_t>(kOperandFlag + random.below(4))});
      for (int left = random.between(0, 30); left > 0; --left) {
        // Mostly control flow and state, with small operands.
        const Form& form = kForms[1 + random.below(random.one_in(3)   ? 0x75
                                                   : random.one_in(5) ? 4
                                                                      : 0x38)];
        if (form.op == Op::kExec || form.op == Op::kCode) continue;
        bytecode.push_back(form.opcode);
        for (size_t k = 0; k < form.operand_count(); ++k)
          bytecode.push_back(kOperandFlag + random.below(4));
      }
      if (random.one_in(2))
        std::ranges::copy(assemble("done\nprint\noutput"), std::back_inserter(bytecode));
    }
    const Program program(bytecode);
    const Bytes shorter = live_code(program).bytecode;
    const Bytes first = {2, 0, 7, 1, 1, 3}, second = {5, 1};
    const std::array<ByteView, 2> inputs = {first, second};
    const ByteView expected = original.run(program, inputs, {.steps = 3000, .memory = 3000});
    if (original.hit_budget()) continue;
    ASSERT_EQ(text_of(pruned.run(Program(shorter), inputs, {.steps = 3000, .memory = 3000})),
              text_of(expected))
        << disassemble(bytecode) << "\nbecame\n"
        << disassemble(shorter);
    ++compared;
    bytes_before += bytecode.size();
    bytes_after += shorter.size();
  }
  EXPECT_GT(compared, 4000);
  EXPECT_LT(2 * bytes_after, bytes_before);
}

}  // namespace
}  // namespace ratoon
