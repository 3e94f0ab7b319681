#include "support/lanes_check.h"

#include "ratoon/language/disassembler.h"
#include "ratoon/machine/lane_executor.h"

namespace ratoon {

testing::AssertionResult lanes_match_interpreter(ByteView bytecode, ByteView inputs, size_t width,
                                                 Budget budget) {
  using Result = std::pair<std::string, Tallies>;
  const Program program(bytecode);
  Interpreter interpreter;
  std::vector<const uint8_t*> examples;
  std::vector<Result> expected;
  for (size_t at = 0; at < inputs.size(); at += width) {
    const ByteView input = inputs.subspan(at, width);
    examples.push_back(input.data());
    const ByteView output = interpreter.run(program, {&input, 1}, budget);
    expected.emplace_back(text_of(output), interpreter.tallies());
  }

  const LaneExecutor executor(bytecode, width, budget);
  Workers workers(1);
  bool same = true;
  on_every_simd_target([&] {
    std::vector<Result> results(examples.size());
    executor.run(examples, workers, [&](size_t i, ByteView output, const Tallies& tallies) {
      results[i] = {std::string(text_of(output)), tallies};
    });
    EXPECT_TRUE(results == expected);
    same = same && results == expected;
  });
  return same ? testing::AssertionSuccess() : testing::AssertionFailure() << disassemble(bytecode);
}

}  // namespace ratoon
