#include "ratoon/machine/bounds.h"
#include "ratoon/model/evaluation.h"
#include "ratoon/run/train.h"
#include "support/lanes_check.h"

namespace ratoon {
namespace {

Trained evolve(const Dataset& data, size_t generations, size_t threads = 2,
               TrainOptions options = {}, std::shared_ptr<const Model> start = {}) {
  options.limits.generations = generations;
  Workers workers(threads);
  return train(make_task(data, nullptr, options, workers, std::move(start)), options, workers,
               {[](const Progress&, const Learner&) { return true; }});
}

double accuracy(const Model& model, const Dataset& data) {
  Workers workers(2);
  return evaluate(model, match(model.schema, data, workers), workers).confusion.accuracy();
}

TEST(ProgramLearner, LearnsFewAndManyClasses) {
  for (const auto& [classes, generations] : {std::pair{2, 3}, {10, 6}, {40, 15}}) {
    const Trained trained = evolve(pattern_images(1200, 12, classes, 1), generations);
    EXPECT_GT(accuracy(trained.model, pattern_images(400, 12, classes, 2)), 0.95) << classes;
  }
}

TEST(ProgramLearner, LearnsARuleOverUnrelatedColumns) {
  const auto table = [](uint64_t seed) {
    Random random(seed, "table");
    const Bytes bytes = random_bytes(9 * 2000, random);
    Bytes labels;
    for (size_t row = 0; row < bytes.size(); row += 9)
      labels.push_back((bytes[row + 1] > 100) != (bytes[row + 7] > 150));
    return byte_data({9}, bytes, labels);
  };
  EXPECT_GT(accuracy(evolve(table(1), 20).model, table(2)), 0.96);
}

TEST(ProgramLearner, ReportsTheAccuracyOfTheProgramThatItSaves) {
  const Dataset data = pattern_images(3000, 6, 20, 1);
  const Trained trained = evolve(data, 4);
  Workers workers(1);
  const MatchedExamples validation{make_task(data, nullptr, {}, workers).validation, {}};
  const double measured = evaluate(trained.model, validation, workers).confusion.accuracy();
  EXPECT_THAT(measured, AllOf(testing::Gt(0.2), testing::Lt(1)));
  EXPECT_DOUBLE_EQ(trained.progress.best.accuracy, measured);
}

TEST(ProgramLearner, GivesTheSameBytesOnAnyThreadCountAndSimdTarget) {
  const Dataset data = pattern_images(300, 10, 3, 1);
  const Bytes expected = serialize(evolve(data, 3, 1).model);
  EXPECT_EQ(serialize(evolve(data, 3, 5).model), expected);
  on_every_simd_target([&] { EXPECT_EQ(serialize(evolve(data, 3, 2).model), expected); });
  TrainOptions other;
  other.seed = 1;
  EXPECT_NE(bytecode_of(evolve(data, 3, 1, other).model, ""),
            bytecode_of(parse_model(expected, ""), ""));
}

TEST(ProgramLearner, ItsProgramAndMutantsOfItRunAlikeInBothExecutors) {
  const Dataset data = pattern_images(300, 12, 5, 1);
  const Bytes bytecode = bytecode_of(evolve(data, 3).model, "");
  ASSERT_TRUE(lanes_match_interpreter(bytecode, bytes_in(data), element_count(data.shape), {}));
  Random random(0, "real mutants");
  const ByteView few = bytes_in(data).first(3 * element_count(data.shape));
  for (int i = 0; i < 150; ++i) {
    ASSERT_TRUE(lanes_match_interpreter(mutated(bytecode, random), few, element_count(data.shape),
                                        {.steps = 100000}));
  }
}

TEST(ProgramLearner, ContinuesFromAModel) {
  const Dataset data = pattern_images(2000, 6, 16, 1);
  const Trained first = evolve(data, 2);
  const auto start = std::make_shared<Model>(first.model);
  TrainOptions options;
  options.seed = 5;
  EXPECT_EQ(bytecode_of(evolve(data, 0, 2, options, start).model, ""),
            bytecode_of(first.model, ""));
  EXPECT_LT(evolve(data, 2, 2, options, start).progress.best.loss, first.progress.best.loss);
  EXPECT_THAT(input_error([&] { evolve(pattern_images(50, 5, 16, 1), 1, 1, options, start); }),
              HasSubstr("the model takes 6x6"));
  EXPECT_THAT(input_error([&] { evolve(pattern_images(50, 6, 17, 1), 1, 1, options, start); }),
              HasSubstr("it has the label '16'"));
}

TEST(ProgramLearner, AHigherPriceGivesASmallerProgram) {
  const Dataset data = pattern_images(600, 8, 4, 1);
  TrainOptions dear;
  dear.program.size_price = 300;
  EXPECT_LT(2 * bytecode_of(evolve(data, 8, 2, dear).model, "").size(),
            bytecode_of(evolve(data, 8).model, "").size());
}

TEST(ProgramLearner, CopesWithTwoExamplesOfOneByte) {
  const Dataset alike = byte_data({1}, {0, 0}, {0, 1}), apart = byte_data({1}, {0, 200}, {0, 1});
  EXPECT_EQ(accuracy(evolve(alike, 5).model, alike), 0.5);
  EXPECT_EQ(accuracy(evolve(apart, 5).model, apart), 1);
}

TEST(ProgramLearner, KeepsWithinItsLimitsInEveryGeneration) {
  const Dataset data = pattern_images(600, 12, 4, 1);
  TrainOptions options;
  options.program.max_bytes = 150;
  options.program.max_steps = 120;
  options.limits.generations = 40;
  Workers workers(2);
  const auto check = [](const Progress&, const Learner& learner) {
    const Bytes bytecode = std::get<ProgramModel>(learner.candidate()).bytecode;
    EXPECT_LE(bytecode.size(), 150);
    EXPECT_LE(most_steps(bytecode, 144), 120);
    return true;
  };
  EXPECT_GT(
      accuracy(train(make_task(data, nullptr, options, workers), options, workers, {check}).model,
               data),
      0.9);
  options.program.max_bytes = 10;
  EXPECT_THAT(input_error([&] { evolve(data, 1, 1, options); }), HasSubstr("max-bytes is 10"));
}

}  // namespace
}  // namespace ratoon
