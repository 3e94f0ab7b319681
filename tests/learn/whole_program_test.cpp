#include <cmath>
#include <nlohmann/json.hpp>
#include <numeric>
#include <set>

#include "ratoon/language/assembler.h"
#include "ratoon/learn/synthesis/island.h"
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

size_t plain_edit_distance(const Bytes& first, const Bytes& second) {
  std::vector<size_t> row(second.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const uint8_t byte : first) {
    size_t diagonal = row[0]++;
    for (size_t j = 1; j < row.size(); ++j) {
      diagonal = std::exchange(
          row[j], std::min({row[j] + 1, row[j - 1] + 1, diagonal + (byte != second[j - 1])}));
    }
  }
  return row.back();
}

TEST(EditDistance, MatchesTheTableOrBoundsIt) {
  Random random(0, "edits");
  for (int i = 0; i < 1000; ++i) {
    std::array texts = {random_bytes(random.below(90), random),
                        random_bytes(random.below(90), random)};
    for (Bytes& text : texts)
      std::ranges::transform(text, text.begin(), [](uint8_t byte) { return byte % 3; });
    const size_t exact = plain_edit_distance(texts[0], texts[1]),
                 found = edit_distance(texts[0], texts[1]);
    ASSERT_TRUE(std::min(texts[0].size(), texts[1].size()) <= 64 ? found == exact : found >= exact)
        << i;
  }
}

Cases doubling_cases() {
  Cases cases{{{{ValueType::kInteger}}, {{ValueType::kInteger}}}, {}};
  for (const uint8_t value : {0, 3, 10, 77}) {
    cases.all.push_back(
        {{{value, 0, 0, 0, 0, 0, 0, 0}}, {{static_cast<uint8_t>(2 * value), 0, 0, 0, 0, 0, 0, 0}}});
  }
  return cases;
}

TEST(Edits, InsertionAndDeletionKeepTheSizeOnAverage) {
  const Cases cases = doubling_cases();
  const Problem problem(cases, 0);
  const CaseGenes genes(problem);
  Random random(0, "size");
  double instructions = 0, changed = 0;
  for (int i = 0; i < 2000; ++i) {
    Bytes code(20, 0x01);
    insert_and_delete(code, genes, 0.1, random);
    instructions += std::ranges::count_if(code, [](uint8_t byte) { return byte < kOperandFlag; });
    changed += code != Bytes(20, 0x01);
  }
  EXPECT_NEAR(instructions / 2000, 20, 0.2);
  EXPECT_GT(changed, 1500);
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

TEST(Simplification, RemovesWhatTheCasesDoNotNeed) {
  const Cases cases = doubling_cases();
  const Problem problem(cases, 0);
  const Bytes body = assemble("add 5\nsub 5\nifgt 900\nload 1\nend\nadd r0\nmax -40");
  Random random(0, "simplify");
  Solution small{body, CaseEvaluator(problem).assess(body)};
  simplify(small, problem, CaseGenes(problem), random, {});
  EXPECT_LE(small.body.size(), 2);
  EXPECT_EQ(CaseEvaluator(problem).assess(small.body).failures, 0);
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
