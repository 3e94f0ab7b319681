#include "ratoon/run/loop.h"

#include "ratoon/run/diminishing_returns.h"
#include "ratoon/run/recipe.h"
#include "ratoon/run/train.h"
#include "support/support.h"

namespace ratoon {
namespace {

// Its validation loss is a given function of the generation, and its candidate is the generation.
class ScriptedLearner final : public Learner {
 public:
  explicit ScriptedLearner(std::function<double(int)> loss) : loss_(std::move(loss)) {}

  void step(std::optional<double> spent) override {
    during_step(++generation_);
    shares.push_back(spent);
  }
  Score validate() override { return {loss_(generation_), 0}; }
  Evolved candidate() const override { return ProgramModel{Bytes(generation_)}; }
  size_t evaluations() const override { return 10 * static_cast<size_t>(generation_); }
  std::vector<Figure> figures() const override { return {}; }
  void transfer(State& state) override { state(generation_); }
  StoppingRule stopping_rule() const override {
    return {.patience = 5, .work = work_per_step * generation_, .examples_per_loss = examples};
  }

  double work_per_step = 0, examples = 0;
  std::vector<std::optional<double>> shares;
  std::function<void(int)> during_step = [](int) {};

 private:
  std::function<double(int)> loss_;
  int generation_ = 0;
};

Outcome run(Learner& learner, const Limits& limits, size_t interrupt_at = 1'000'000) {
  return run_generations(learner, limits, Clock::now(),
                         {[&](const Progress& progress, const Learner&) {
                           return progress.generations < interrupt_at;
                         }});
}

size_t chosen_generation(const Outcome& outcome) {
  return std::get<ProgramModel>(outcome.best).bytecode.size();
}

double ever_better(int generation) { return 1000.0 / (generation + 1); }

TEST(Loop, GivesUpAnEndlessGenerationWhenStoppingAndKeepsTheBest) {
  for (const size_t threads : {1, 3}) {
    Workers workers(threads);
    ScriptedLearner learner(ever_better);
    bool is_stopping = false;
    learner.during_step = [&](int generation) {
      is_stopping = generation == 4;
      if (is_stopping) workers.for_each(SIZE_MAX / 2, [](size_t, size_t) {});
    };
    const Outcome outcome =
        run_generations(learner, {}, Clock::now(),
                        {.observe = [](const Progress&, const Learner&) { return true; },
                         .is_stopping = [&] { return is_stopping; }});
    EXPECT_EQ(outcome.ending, Ending::kInterrupted);
    EXPECT_EQ(outcome.progress.generations, 3);
    EXPECT_EQ(chosen_generation(outcome), 3);
  }
}

TEST(Loop, StopsAtTheFirstLimitAndTellsTheLearnerHowMuchIsSpent) {
  ScriptedLearner learner(ever_better);
  const Outcome outcome = run(learner, {.time = Seconds(1e9), .generations = 9, .evaluations = 40});
  EXPECT_EQ(outcome.ending, Ending::kLimit);
  EXPECT_EQ(outcome.progress.generations, 4);
  EXPECT_NEAR(*learner.shares.front(), 0, 1e-3);
  EXPECT_EQ(learner.shares.back(), 0.75);
}

TEST(Loop, KeepsTheBestCandidateAndStopsWhenNoneIsBetter) {
  ScriptedLearner learner([](int generation) { return std::abs(generation - 7); });
  const Outcome outcome = run(learner, {});
  EXPECT_EQ(outcome.ending, Ending::kNoImprovement);
  EXPECT_EQ(chosen_generation(outcome), 7);
  EXPECT_EQ(outcome.progress.generations, 7 + 5);
}

// It falls by far more than the 1% that patience asks, for ever.
ScriptedLearner slow_improver(double examples) {
  ScriptedLearner learner([](int generation) { return 1 / std::sqrt(generation + 1); });
  learner.work_per_step = 0.1;
  learner.examples = examples;
  return learner;
}

TEST(Loop, StopsWhenGainsAreNotWorthTheirWorkAndGivesMoreDataMoreTime) {
  ScriptedLearner tiny = slow_improver(1), small = slow_improver(5e3), large = slow_improver(5e4);
  const Outcome outcome = run(small, {});
  EXPECT_EQ(outcome.ending, Ending::kNoImprovement);
  EXPECT_TRUE(outcome.progress.may_improve);
  EXPECT_GT(run(large, {}).progress.generations, 3 * outcome.progress.generations);
  EXPECT_NEAR(run(tiny, {}).progress.generations, 22, 3);  // The first seconds are free.
  ScriptedLearner limited = slow_improver(1);
  EXPECT_EQ(run(limited, {.time = {}, .generations = 500, .evaluations = {}}).progress.generations,
            500);
}

TEST(DiminishingReturns, AStallDoesNotEndARunThatHasMuchLeftToGain) {
  const auto end_of_stall_at = [](double loss) {
    DiminishingReturns returns;
    double work = 0;
    while (!returns.have_set_in()) returns.note(work += 0.5, loss);
    return work;
  };
  EXPECT_LT(end_of_stall_at(50), 3);
  EXPECT_NEAR(end_of_stall_at(4000), 38, 1);
}

TEST(Loop, TheTimeLeftNeverRisesWithoutABudget) {
  ScriptedLearner learner = slow_improver(5e4);
  std::vector<Seconds> shown;
  run_generations(learner, {}, Clock::now(), {[&](const Progress& progress, const Learner&) {
                    if (progress.remaining) shown.push_back(*progress.remaining);
                    return true;
                  }});
  ASSERT_GT(shown.size(), 100);
  EXPECT_TRUE(std::ranges::is_sorted(shown, std::greater()));
}

TEST(Loop, ValidatesTheLastGenerationHoweverItEnds) {
  ScriptedLearner limited(ever_better), interrupted(ever_better);
  EXPECT_EQ(chosen_generation(run(limited, {.time = {}, .generations = 501, .evaluations = {}})),
            501);
  const Outcome outcome = run(interrupted, {}, 333);
  EXPECT_EQ(outcome.ending, Ending::kInterrupted);
  EXPECT_EQ(chosen_generation(outcome), 333);
}

class Recipe : public testing::Test {
 protected:
  Recipe() { options.declare(table); }

  std::string error_in(std::string_view text) {
    return input_error([&] { apply_recipe_text(text, "folder/r.toml", table); });
  }

  TrainOptions options;
  OptionTable table;
};

TEST_F(Recipe, SetsOptionsAndFindsPathsFromItsFolder) {
  ASSERT_EQ(error_in("seed = 4\ntime = '2m'\nsize_price = 2.5\nstart-from = 'a.bin'"), "no error");
  EXPECT_EQ(options.seed, 4);
  EXPECT_EQ(options.limits.time, Seconds(120));
  EXPECT_EQ(options.program.size_price, 2.5);
  EXPECT_EQ(options.program.start_from, "folder/a.bin");
}

TEST_F(Recipe, NamesThePlaceOfAFault) {
  EXPECT_THAT(error_in("\nsede = 1"), HasSubstr("r.toml:2:1: there is no option 'sede'"));
  EXPECT_THAT(error_in("seed = -1"), HasSubstr("r.toml:1:1: seed is '-1'"));
  EXPECT_THAT(error_in("seed = "), HasSubstr("r.toml:1:"));
  EXPECT_THAT(error_in("[seed]\na = 1"), HasSubstr("only text, numbers"));
}

}  // namespace
}  // namespace ratoon
