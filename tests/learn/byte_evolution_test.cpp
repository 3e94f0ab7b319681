#include <cmath>
#include <set>

#include "ratoon/language/assembler.h"
#include "ratoon/learn/edits/edits.h"
#include "ratoon/learn/whole/mutant_evaluator.h"
#include "ratoon/learn/whole/strand_budget.h"
#include "ratoon/model/program_model.h"
#include "support/support.h"

namespace ratoon {
namespace {

std::set<std::string> children_in_place(std::string mother, std::string father) {
  for (std::string* parent : {&mother, &father}) std::ranges::replace(*parent, '|', '\0');
  Random random(0, "in place");
  std::set<std::string> children;
  for (int i = 0; i < 100; ++i) {
    std::string child(text_of(cross_in_place(bytes_of(mother), bytes_of(father), random)));
    std::ranges::replace(child, '\0', '|');
    children.insert(child);
  }
  return children;
}

TEST(CrossInPlace, SwapsStretchesBetweenSharedSeparators) {
  EXPECT_THAT(children_in_place("a|b|c", "A|BCD"), ElementsAre("A|BCD", "A|b|c", "a|BCD", "a|b|c"));
  EXPECT_THAT(children_in_place("ab|c", "A"), ElementsAre("Ab|c", "ab|c"));
  EXPECT_THAT(children_in_place("a", "AB|C"), ElementsAre("A", "a"));
  EXPECT_THAT(children_in_place("", "A"), ElementsAre(""));
}

TEST(MutantEvaluator, ScoresTheFoundersMutantsAsTheInterpreterDoes) {
  constexpr size_t kInputBytes = size_t{28} * 28, kClasses = 4;
  Random random(0, "mutants");
  const Bytes pixels = random_bytes((Lockstep::kWidth + 3) * kInputBytes, random);
  Examples examples{.width = kInputBytes};
  for (size_t first = 0; first < pixels.size(); first += kInputBytes) {
    examples.inputs.push_back(&pixels[first]);
    examples.labels.push_back(random.below(kClasses));
  }
  std::vector<Bytes> programs(300, assemble_file(RATOON_SOURCE_DIR "/programs/row_checksum.rasm"));
  for (Bytes& program : programs) {
    for (int i = 0; i < 3; ++i) edit_byte(program, random);
  }
  // Its inputs part ways.
  programs.push_back(assemble("output\nsay \"RT\"\nload @0\nifgt 99\nload @1\nend\nemit"));

  Workers workers(2);
  const ErrorTable table = MutantEvaluator(examples, kClasses).evaluate(programs, workers);
  Interpreter interpreter;
  size_t living = 0;
  for (size_t i = 0; i < programs.size(); ++i) {
    const Program program(programs[i]);
    std::vector<float> errors;
    for (size_t example = 0; example < examples.size(); ++example) {
      const ByteView input(examples.inputs[example], kInputBytes);
      const Budget budget = budget_of_strands(program.strand_count(), kInputBytes);
      const auto answer = class_in_output(interpreter.run(program, {&input, 1}, budget), kClasses);
      if (!answer || interpreter.hit_budget()) break;
      errors.push_back(*answer == examples.labels[example] ? 0 : 1);
    }
    const bool is_alive = errors.size() == examples.size();
    ASSERT_TRUE(is_alive ? std::ranges::equal(table.row(i), errors) : std::isnan(table.mean(i)));
    living += is_alive;
  }
  EXPECT_THAT(living, AllOf(testing::Gt(20), testing::Lt(200)));
}

}  // namespace
}  // namespace ratoon
