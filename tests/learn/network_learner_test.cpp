#include <set>

#include "learn/network_runs.h"
#include "network/reference.h"
#include "ratoon/model/evaluation.h"

namespace ratoon {
namespace {

double accuracy_on(const Dataset& data, const Model& model) {
  Workers workers(1);
  return evaluate(model, match(model.schema, data, workers), workers).confusion.accuracy();
}

class EveryMethod : public testing::TestWithParam<const char*> {};

INSTANTIATE_TEST_SUITE_P(
    Networks, EveryMethod,
    testing::Values("", "hidden = []", "hidden = [9, 7, 8]; activation = 'tanh'",
                    "activation = 'step'; learning-rate = 0.02", "activation = 'sign'",
                    "weights = 'int8'", "weights = 'ternary'",
                    "fitness = 'accuracy'; population = 40", "fitness = 'f1'; population = 40",
                    "perturbation = 'low-rank'; population = 20; hidden = [9, 8]",
                    "perturbation = 'full'; population = 20; weights = 'ternary'",
                    "optimizer = 'ga'; population = 20",
                    "optimizer = 'ga'; population = 20; predictor = 'vote'; weights = 'int8'",
                    "optimizer = 'ga'; population = 20; fitness = 'f1'; activation = 'sign'",
                    "optimizer = 'ga'; population = 6; hybrid = true; mutation-rate = 0"));

TEST_P(EveryMethod, LearnsAndSavesWhatItScored) {
  const std::string recipe = fmt::format("{};generations = 120", GetParam());
  const Trained trained = train_on(patterns(), recipe);
  const Bytes bytes = serialize(trained.model);
  const Model model = parse_model(bytes, "model");
  EXPECT_EQ(network_of(model).weights, network_of(trained.model).weights);
  EXPECT_GT(accuracy_on(pattern_images(200, 5, 4, 2), model), 0.9);

  Workers workers(1);
  const Task task = make_task(patterns(), nullptr, options_from(recipe), workers);
  EXPECT_EQ(evaluate(model, {task.validation, {}}, workers).confusion.accuracy(),
            trained.progress.best.accuracy);
}

TEST_P(EveryMethod, GivesTheSameBytesOnAnyThreadCountButNotForAnotherSeed) {
  const std::string recipe = fmt::format("{};generations = 6", GetParam());
  const Model model = train_on(patterns(), recipe).model;
  EXPECT_EQ(serialize(model), serialize(train_on(patterns(), recipe, 3).model));
  EXPECT_NE(network_of(model).weights,
            network_of(train_on(patterns(), recipe + ";seed = 1").model).weights);
}

TEST(NetworkLearner, TheHybridStepIsWhatLearnsWhenNothingMutates) {
  const std::string clones =
      "optimizer = 'ga'; population = 4; parents = 1; mutation-rate = 0; generations = 20";
  EXPECT_LT(train_on(patterns(), clones + "; hybrid = true").progress.best.loss,
            train_on(patterns(), clones).progress.best.loss / 5);
}

TEST(NetworkLearner, ValidationChoosesBetweenTheBestMembersAndTheMean) {
  const auto loss_with = [](const char* predictor, int generations) {
    const auto recipe = fmt::format(
        "optimizer = 'ga'; population = 20; predictor = '{}'; generations = {}; "
        "mutation-intensity = 0.3; mutation-schedule = 'constant'",
        predictor, generations);
    return train_on(patterns(), recipe).progress.best.loss;
  };
  for (const int generations : {1, 30}) {
    const double best = loss_with("best", generations), mean = loss_with("mean", generations);
    EXPECT_NE(best, mean);
    EXPECT_EQ(loss_with("auto", generations), std::min(best, mean));
  }
}

TEST(NetworkLearner, AVoteIsWonByAClassWithTheMostVotes) {
  const Model model =
      train_on(patterns(), "optimizer = 'ga'; population = 7; predictor = 'vote'; generations = 0")
          .model;
  const NetworkModel& voters = network_of(model);
  ASSERT_EQ(voters.member_count(), 7U);
  Workers workers(2);
  const auto inputs = inputs_of({{25}, {}}, patterns(), workers).inputs;
  const Predictions predictions = model.answer(inputs, Scores::kOmit, workers).picks;
  for (size_t i = 0; i < inputs.size(); i += 3) {
    std::array<int, 4> votes{};
    for (size_t member = 0; member < 7; ++member) {
      const float* weights = &voters.weights[member * voters.network.weight_count()];
      ++votes[reference_class(reference_scores(voters.network, voters.coding, weights, inputs[i]))];
    }
    ASSERT_EQ(votes[predictions[i].value()], std::ranges::max(votes));
  }
}

TEST(NetworkLearner, StartsFromUniformWeightsInTheGivenRange) {
  const Model model =
      train_on(patterns(), "initial-low = 2; initial-high = 3; generations = 0").model;
  const auto [low, high] = std::ranges::minmax(network_of(model).weights);
  EXPECT_TRUE(low >= 2 && low < 2.05 && high <= 3 && high > 2.95) << low << " to " << high;
}

TEST(NetworkLearner, CountsLossesThatOverflowAndKeepsASoundModel) {
  for (const char* recipe : {"optimizer = 'ga'; population = 10; mutation-intensity = 1e30",
                             "learning-rate = 1e30; weight-decay = 0",
                             "perturbation = 'low-rank'; population = 4; sigma = 1e30"}) {
    const Trained trained = train_on(patterns(), fmt::format("{};generations = 9", recipe));
    EXPECT_GT(trained.progress.invalid_losses, 0U) << recipe;
    EXPECT_LE(trained.progress.invalid_losses, trained.progress.evaluations);
    EXPECT_LT(trained.progress.best.loss, 5);
  }
}

TEST(NetworkLearner, ASubsetKeepsEachClassInProportion) {
  Workers workers(1);
  const Task task = make_task(patterns(), nullptr, options_from("subset = 40"), workers);
  for (int label = 0; label < 4; ++label) {
    EXPECT_NEAR(std::ranges::count(task.training.labels, label), 10, 1);
  }
  const std::set distinct(task.training.inputs.begin(), task.training.inputs.end());
  EXPECT_EQ(distinct.size(), 40U);
  for (const uint8_t* input : task.validation.inputs) EXPECT_FALSE(distinct.contains(input));
}

// The checksum stops accidents, so this damages the contents and then signs them anew.
TEST(NetworkModel, IsRefusedOrUsableWhateverItHolds) {
  Random random(5, "test");
  Workers workers(1);
  const auto inputs = inputs_of({{25}, {}}, patterns(), workers).inputs;
  for (const std::string type : {"float", "ternary"}) {
    const Model model = train_on(patterns(), "generations = 0; weights = '" + type + "'").model;
    size_t refused = 0;
    for (int round = 0; round < 150; ++round) {
      Archive archive = Archive::parse(serialize(model));
      const char* texts[] = {"hidden", "activation", "weight_type", "schema", "objective"};
      const char* values[] = {"9,9", "1e6", "none", "-1", "int8", "sign", "[5]", "[\"a\"]", "9,"};
      const char* arrays[] = {"weights", "steps", "biases", "input_scale"};
      const Bytes junk = random_bytes(4 * random.below(3) * (random.one_in(2) ? 1 : 137), random);
      switch (random.below(4)) {
        case 0: archive.set_text(random.pick(texts), random.pick(values)); break;
        case 1: archive.set_array<uint8_t>("input_zeros", junk); break;
        case 2: archive.set_array<int8_t>("multiples", std::vector<int8_t>(junk.size())); break;
        default:
          archive.set_array<float>(random.pick(arrays),
                                   {reinterpret_cast<const float*>(junk.data()), junk.size() / 4});
      }
      refused += input_error([&] {
                   const Model damaged = parse_model(archive.serialize(), "model");
                   for (const auto index :
                        damaged.answer(std::span(inputs).first(3), Scores::kOmit, workers).picks) {
                     EXPECT_LT(index.value(), damaged.schema.classes.size());
                   }
                 }) != "no error";
    }
    EXPECT_GT(refused, 50U);
  }
}

}  // namespace
}  // namespace ratoon
