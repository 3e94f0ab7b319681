#include <cmath>
#include <nlohmann/json.hpp>
#include <set>

#include "ratoon/data/cases/cases.h"
#include "ratoon/data/read/read_options.h"
#include "ratoon/language/assembler.h"
#include "ratoon/learn/edits/edits.h"
#include "ratoon/learn/whole/program_evaluator.h"
#include "support/support.h"

namespace ratoon {
namespace {

TEST(Values, ComeBackFromTheirBytes) {
  for (const char* text : {"\"\"", R"("é\u0000ÿ")", "true", "-9223372036854775808",
                           "9223372036854775807", "[]", "[0,-1]", "[true,false]", R"(["","a",""])",
                           "[[],[1,2],[]]", R"([[],["a","b"],[""]])", "[[[1]],[[],[2]]]"}) {
    const auto value = nlohmann::json::parse(text);
    ValueType type;
    Bytes bytes;
    encode_value(value, type, bytes);
    EXPECT_EQ(decode_value(bytes, type), value);
    EXPECT_EQ(parse_type(describe(type)), type);
  }
}

TEST(Values, FollowTheDocumentedRuleAndRefuseWhatWouldBeLost) {
  const auto encoded = [](const char* text) {
    ValueType type;
    Bytes bytes;
    encode_value(nlohmann::json::parse(text), type, bytes);
    return bytes;
  };
  EXPECT_THAT(encoded("-2"), ElementsAre(254, 255, 255, 255, 255, 255, 255, 255));
  EXPECT_THAT(encoded(R"([["a"]])"), ElementsAre(1, 0, 0, 0, 0, 0, 0, 0, 'a', 255));
  for (const char* text : {"9223372036854775808", "0.5", "null", "{}", "[1,\"a\"]", "[1,[1]]",
                           "[[],1]", "[[[[[[[[[1]]]]]]]]]"}) {
    EXPECT_THROW(encoded(text), InputError) << text;
  }
}

TEST(Cases, AreReadAsEditorsSaveThemAndSurviveFuzzing) {
  const Scratch scratch;
  const std::string text =
      "\xEF\xBB\xBF{\"in\": [[], \"a\"], \"out\": [true]}\r\n \r\n{\"out\": [false], \"in\": [[3], "
      "\"\"], \"note\": 1}";
  const Cases cases = read_cases({scratch.write("c", text), {}}, {}, {});
  EXPECT_EQ(describe(cases.signature), "(list of integer, string) -> (boolean)");
  EXPECT_EQ(cases.all.back().line, 3);
  Random random(0, "cases fuzz");
  for (int i = 0; i < 500; ++i) {
    const Path path = scratch.write("c", mutated(Bytes(text.begin(), text.end()), random));
    const std::string message = input_error([&] { read_cases({path, {}}, {}, {}); });
    ASSERT_TRUE(message == "no error" || message.starts_with(path.string())) << message;
  }
}

TEST(Edits, CrossoverKeepsSharedStrandsAndOneOutput) {
  const Bytes mother = assemble("vote 1\n.strand\nvote 2\n.strand\noutput\nemit"),
              father = assemble("vote 3\n.strand\nvote 2\n.strand\noutput\nprint");
  Random random(0, "crossover");
  std::set<Bytes> children;
  for (int i = 0; i < 200; ++i) {
    const Bytes child = *children.insert(cross_strands(mother, father, random)).first;
    EXPECT_EQ(std::ranges::count(child, assemble("output")[0]), 1);
    EXPECT_EQ(std::ranges::count(child, assemble("vote 2")[1]), 1);
  }
  EXPECT_EQ(children.size(), 8);
}

TEST(ProgramEvaluator, RunsEachLiveCodeOnceAndMarksTheDead) {
  const Bytes inputs = {4, 7, 6};
  const ProgramEvaluator evaluator({1, {&inputs[0], &inputs[1], &inputs[2]}, {0, 1, 1}}, 2);
  const std::string echo = "output\nsay \"RT\"\nload @0\nemit\n";
  const std::array programs = {assemble(echo), assemble(echo + "add 1\n.strand\nsay 1"),
                               assemble("output\nsay \"RX\"\nemit"),
                               assemble(echo + "while\nemit")};
  Workers workers(2);
  const auto [table, programs_run] = evaluator.evaluate(programs, workers);
  EXPECT_EQ(programs_run, 3);
  EXPECT_THAT(table.row(0), ElementsAre(0, 0, 1));
  EXPECT_THAT(table.row(1), ElementsAre(0, 0, 1));
  EXPECT_TRUE(std::isnan(table.mean(2)) && std::isnan(table.mean(3)));
}

TEST(BroodGa, DrawsSurvivorsInProportionAndNeverTheDead) {
  // A genome is its own error.
  BroodGa<float> ga(std::vector<float>(3000), {1, std::vector<float>(3000)},
                    {.pairs = 300, .brood = 30}, 0);
  Workers workers(2);
  const std::array kinds = {0.25F, 0.75F, NAN};
  ga.tell({1, ga.ask([&](float, float, Random& random) { return random.pick(kinds); }, workers)});
  EXPECT_NEAR(std::ranges::count(ga.members(), 0.25F), 2250, 100);
  EXPECT_NEAR(std::ranges::count(ga.members(), 0.75F), 750, 100);
  const std::vector<float> before = ga.members();
  ga.tell({1, ga.ask([](float, float, Random&) { return NAN; }, workers)});
  EXPECT_EQ(ga.members(), before);
}

}  // namespace
}  // namespace ratoon
