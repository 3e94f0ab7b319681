#include "ratoon/model/model.h"

#include "ratoon/language/assembler.h"
#include "ratoon/model/evaluation.h"
#include "support/support.h"

namespace ratoon {
namespace {

// Answers with its input's first byte, unless that is 255.
Model echo_model() {
  return {{{1, 2}, {"a", "b", "c"}},
          ProgramModel{assemble("output\nload @0\nifne 255\nsay \"RT\"\nemit")},
          {{"seed", "1"}},
          {},
          {1, {0, 0, 0}}};
}

std::string error_with(const char* name, const char* text) {
  Archive archive = Archive::parse(serialize(echo_model()));
  archive.set_text(name, text);
  return input_error([&] { parse_model(archive.serialize(), "m"); });
}

TEST(Model, ComesBackWholeFromItsBytes) {
  const Model model = parse_model(serialize(echo_model()), "m");
  EXPECT_THAT(model.schema.shape, ElementsAre(1, 2));
  EXPECT_THAT(model.schema.classes, ElementsAre("a", "b", "c"));
  EXPECT_EQ(model.settings.at("seed"), "1");
  const Bytes bytes = {2, 4, 255, 0};
  Workers workers(1);
  EXPECT_THAT(
      model.answer(std::array{&bytes[0], &bytes[1], &bytes[2]}, Scores::kOmit, workers).picks,
      ElementsAre(2, 1, std::nullopt));
}

TEST(Model, RefusesWhatItCannotRead) {
  EXPECT_EQ(input_error([] { parse_model(bytes_of("hello"), "m"); }), "m: not a Ratoon model file");
  EXPECT_THAT(error_with("format_version", "99"), HasSubstr("m: its format is version 99"));
  EXPECT_THAT(error_with("machine_version", "99"), HasSubstr("machine version 99"));
  EXPECT_THAT(error_with("kind", "forest"), HasSubstr("kind 'forest'"));
  for (const char* shape : {"[0]", "[4294967296, 4294967296]", "\"wide\"", "["}) {
    EXPECT_THAT(
        error_with(
            "schema",
            fmt::format(R"({{"classes": ["a", "b", "c"], "resizes": false, "shape": {}}})", shape)
                .c_str()),
        HasSubstr("m: damaged"))
        << shape;
  }
  EXPECT_THAT(error_with("objective", "{}"), HasSubstr("m: damaged"));
}

TEST(Model, ADamagedFileIsNeverTakenForBareBytecode) {
  const Scratch scratch;
  Bytes bytes = serialize(echo_model());
  EXPECT_EQ(load_program(scratch.write("m", bytes)).bytecode, bytecode_of(echo_model(), "m"));
  bytes.pop_back();
  EXPECT_THAT(input_error([&] { load_program(scratch.write("m", bytes)); }),
              HasSubstr("truncated"));
}

TEST(Confusion, GivesTheFiguresOfAWorkedExample) {
  const Bytes labels = {0, 0, 0, 0, 1, 1};
  const Confusion confusion(3, labels, {0, 0, 0, 1, 1, std::nullopt});
  EXPECT_THAT(confusion.row(0), ElementsAre(3, 1, 0));
  EXPECT_EQ(confusion.examples(), 6);
  EXPECT_EQ(confusion.unanswered(), 1);
  EXPECT_DOUBLE_EQ(confusion.accuracy(), 4.0 / 6);
  EXPECT_DOUBLE_EQ(confusion.balanced_accuracy(), (0.75 + 0.5) / 2);
  EXPECT_THAT(confusion.figures(0), testing::FieldsAre(4, 1.0, 0.75, 6.0 / 7));
  EXPECT_THAT(confusion.figures(2), testing::FieldsAre(0, 0.0, 0.0, 0.0));
}

TEST(Ranking, GivesTheFiguresOfAWorkedExampleWithATie) {
  const std::vector<float> scores = {0, 5, 0, 4, 0, 4, 0, 2, 0, 1};
  const Ranking ranking(scores, one_hot(Bytes{1, 1, 0, 1, 0}, 2), 2, 1);
  EXPECT_DOUBLE_EQ(*ranking.auc(), 4.5 / 6);
  EXPECT_DOUBLE_EQ(ranking.recall_at(0.9), 1.0 / 3);
  EXPECT_DOUBLE_EQ(ranking.recall_at(0.75), 1);
  EXPECT_FALSE(Ranking(scores, one_hot(Bytes(5), 2), 2, 1).auc());
}

TEST(Calibration, RecoversTheScaleAndOffsetThatMadeTheLabels) {
  Random random(0, "calibration");
  std::vector<float> scores;
  Bytes labels;
  for (int i = 0; i < 20000; ++i) {
    scores.insert(scores.end(), {0, static_cast<float>(4 * random.uniform() - 2)});
    labels.push_back(random.uniform() < 1 / (1 + std::exp(1 - 3 * scores.back())));
  }
  const Calibration fit = calibrate(scores, labels, true);
  EXPECT_NEAR(fit.scale, 3, 0.15);
  EXPECT_NEAR(fit.offsets[1] - fit.offsets[0], -1, 0.1);
}

}  // namespace
}  // namespace ratoon
