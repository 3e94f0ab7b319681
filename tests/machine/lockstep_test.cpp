#include "ratoon/machine/lockstep.h"

#include <map>

#include "ratoon/language/assembler.h"
#include "support/support.h"

namespace ratoon {
namespace {

// Lockstep beside the interpreter, on a few random inputs.
class LockstepCheck {
 public:
  LockstepCheck(size_t count, size_t size, Random& random) {
    std::vector<const uint8_t*> starts(count);
    for (const uint8_t*& start : starts)
      start = inputs_.emplace_back(random_bytes(size, random)).data();
    rows_ = Lockstep::transposed(starts, size);
  }

  // False if it gave up.
  bool runs(Lockstep& lockstep, const Program& program, Budget budget) const {
    const Lockstep::Rows* outputs = lockstep.run(program, rows_, budget);
    Interpreter interpreter;
    for (size_t lane = 0; outputs != nullptr && lane < inputs_.size(); ++lane) {
      Bytes output;
      for (const Lockstep::Row& row : *outputs) output.push_back(row[lane]);
      const ByteView input = inputs_[lane];
      EXPECT_EQ(text_of(output), text_of(interpreter.run(program, {&input, 1}, budget)));
      EXPECT_FALSE(interpreter.hit_budget());
    }
    return outputs != nullptr;
  }

 private:
  std::vector<Bytes> inputs_;
  Lockstep::Rows rows_;
};

// Random instructions with small operands, between which the accumulator is loaded and shown.
Bytes talkative_program(Random& random) {
  static const Bytes kOpening = assemble("output\nload @1"), kLoad = assemble("add @2"),
                     kShow = assemble("emit 8");
  Bytes code;
  for (int strands = random.between(1, 3); strands > 0; --strands) {
    Bytes strand;
    write_tag(random.between(0, 3), strand);
    std::ranges::copy(kOpening, std::back_inserter(strand));
    for (int count = random.between(1, 8); count > 0; --count) {
      strand.push_back(random.between(1, kOperandFlag - 1));
      for (int digits = random.between(0, 2); digits > 0; --digits)
        strand.push_back(kOperandFlag | random.below(random.one_in(4) ? kOperandFlag : 6));
      if (random.one_in(3)) std::ranges::copy(kLoad, std::back_inserter(strand));
      if (random.one_in(2)) std::ranges::copy(kShow, std::back_inserter(strand));
    }
    append_strand(code, strand);
  }
  return code;
}

TEST(Lockstep, GivesTheInterpretersOutputsWithEveryInstruction) {
  Random random(0, "lockstep");
  Lockstep lockstep;
  std::map<Op, int> runs;
  for (int i = 0; i < 20'000 && !HasFailure(); ++i) {
    const size_t count = random.one_in(50) ? Lockstep::kWidth : random.between(1, 3);
    const LockstepCheck check(count, random.below(12), random);
    const Program program(talkative_program(random));
    const Budget budget{.steps = 10 + random.below(900), .memory = 10 + random.below(900)};
    if (!check.runs(lockstep, program, budget)) continue;
    for (const Instruction& in : program.strand(0).code) ++runs[in.op];
  }
  for (const Form& form : kForms) {
    if (is_one_of(form.op, Op::kReserved, Op::kNop, Op::kDone)) continue;
    EXPECT_GT(runs[form.op], 0) << form.mnemonic;
  }
}

TEST(Lockstep, GivesUpOnlyWhereTheInputsPartWays) {
  Random random(0, "parting");
  const LockstepCheck check(Lockstep::kWidth, 4, random);
  Lockstep lockstep;
  const auto runs = [&](const std::string& source) {
    return check.runs(lockstep, Program(assemble("output\nload @0\n" + source)), {.steps = 99});
  };
  EXPECT_TRUE(runs("iflt 256\nemit"));
  EXPECT_FALSE(runs("iflt 128\nemit"));
  EXPECT_TRUE(runs("add 4\njump\nadd @0\nemit"));
  EXPECT_FALSE(runs("jump\nadd @-128\nemit"));
  EXPECT_FALSE(runs("add 1\nwhile"));
}

}  // namespace
}  // namespace ratoon
