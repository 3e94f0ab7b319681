#include <nlohmann/json.hpp>

#include "ratoon/base/text.h"
#include "ratoon/data/cases/case_table.h"
#include "ratoon/learn/synthesis/variation.h"
#include "ratoon/model/function.h"
#include "support/support.h"

namespace ratoon::synth {
namespace {

size_t plain_common_length(std::string_view first, std::string_view second) {
  std::vector<size_t> row(second.size() + 1);
  for (const char byte : first) {
    for (size_t j = 1, diagonal = 0; j < row.size(); ++j) {
      diagonal = std::exchange(row[j],
                               byte == second[j - 1] ? diagonal + 1 : std::max(row[j], row[j - 1]));
    }
  }
  return row.back();
}

TEST(Overlap, MatchesTheTableOrBoundsIt) {
  Random random(0, "overlap");
  for (int i = 0; i < 500; ++i) {
    std::array<std::string, 2> texts;
    for (std::string& text : texts) {
      for (size_t left = random.below(90); left > 0; --left) text += "abc"[random.below(3)];
    }
    const size_t exact = plain_common_length(texts[0], texts[1]),
                 found = overlap_of(texts[0], texts[1]).bytes;
    ASSERT_TRUE(texts[0].size() <= 63 ? found == exact : found <= exact) << i;
  }
}

// Walks at random through the programs for some cases.
void for_each_mutant(const char* lines,
                     const std::function<void(const Problem&, const Expression&)>& check) {
  const Cases cases = parse_cases(lines, "cases", {}, true);
  const Problem problem(cases, 0);
  const Grammar grammar(problem.inputs, problem.type);
  const Constants constants(problem);
  std::vector<Expression> gene_pool;
  Random random(0, "walk");
  Variation variation(problem, grammar, constants, gene_pool, random);
  Expression parent, child;
  Frozen frozen;
  for (int i = 0; i < 2000; ++i) {
    if (i % 12 == 0) {
      if (i > 0) gene_pool = {parent};
      variation.found(parent);
      frozen = {};
    }
    if (i % 12 == 6) {
      frozen = variation.add_structure(parent, child);
      if (!frozen.any()) continue;
    } else {
      variation.mutate(parent, child, frozen);
    }
    if (child.nodes.size() > Expression::kMostNodes) continue;
    check(problem, child);
    std::swap(parent, child);
  }
}

TEST(Variation, MakesWellTypedProgramsThatKeepTextValid) {
  for (const char* lines :
       {R"({"in": ["Île-de 🇫🇷 e\u0301te\u0301 -12.5 ß", 7], "out": ["É 👍🏽/ß"]})",
        R"({"in": [[3, -9223372036854775808], true], "out": [[1]]})",
        R"({"in": [[["a", "é"], []]], "out": [false]})",
        R"({"in": [9223372036854775807, []], "out": [-4]})"}) {
    Evaluator evaluator;
    size_t answered = 0;
    for_each_mutant(lines, [&](const Problem& problem, const Expression& expression) {
      const nlohmann::json json = expression_json(expression);
      ASSERT_EQ(expression_json(parse_expression(json, problem.inputs, problem.type)), json);
      const Problem::Row& row = problem.labelled[0];
      const std::optional<Datum> output = evaluator.run(expression, row.inputs, row.allowance);
      answered += output.has_value();
      if (output && problem.type == kTextType) {
        ASSERT_TRUE(is_utf8(text_in(*output))) << json;
      }
    });
    EXPECT_GT(answered, 500) << lines;
  }
}

TEST(Expressions, ThatAreDamagedAreRefusedOrSafeToRun) {
  const std::string text =
      R"(["join",["map",["split",{"variable":0}," "],["run",{"variable":2},{"kind":"digits"},-1]],"."])";
  const Datum input{"a1 b22", 6};
  Random random(0, "expression fuzz");
  Evaluator evaluator;
  const auto run = [&](ByteView bytes) {
    const Expression expression =
        parse_expression(nlohmann::json::parse(bytes, nullptr, false), {kTextType}, kTextType);
    return std::string(
        text_in(evaluator.run(expression, {&input, 1}, {1000, 1000}).value_or(input)));
  };
  EXPECT_EQ(run(bytes_of(text)), "1.22");
  for (int i = 0; i < 3000; ++i) {
    const Bytes damaged = mutated({text.begin(), text.end()}, random);
    ASSERT_THAT(input_error([&] { run(damaged); }),
                testing::AnyOf("no error", HasSubstr("damaged"), HasSubstr("has no")));
  }
}

TEST(CaseTables, AreFilledInPlaceAndSurviveFuzzing) {
  const Scratch scratch;
  const std::string text =
      "\xEF\xBB\xBFname;short;n\r\n\"a;b\";A;1\r\n\r\nc;;2\r\nd;\"\";3\r\ne\r\n";
  const auto fill = [](const Path& path) {
    const CaseTable table({path, {}}, {});
    const Cases cases = table.cases(table.signature("short"));
    return table.filled(cases.signature, std::vector<std::string>(cases.unlabelled.size(), "x;y"),
                        false);
  };
  EXPECT_EQ(
      fill(scratch.write("c", text)),
      "\xEF\xBB\xBFname;short;n\r\n\"a;b\";A;1\r\n\r\nc;\"x;y\";2\r\nd;\"x;y\";3\r\ne;\"x;y\"\r\n");
  Random random(0, "table fuzz");
  for (int i = 0; i < 400; ++i) {
    const Path path = scratch.write("c", mutated({text.begin(), text.end()}, random));
    const std::string message = input_error([&] { fill(path); });
    ASSERT_TRUE(message == "no error" || message.starts_with(path.string())) << message;
  }
}

}  // namespace
}  // namespace ratoon::synth
