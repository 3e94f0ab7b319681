// The GPU's searches, with a plain loop in place of the GPU, and on a real one where there is one.

#include "learn/network_runs.h"
#include "support/host_device.h"

namespace ratoon {
namespace {

template <class Skipped>
struct FaultyDevice final : HostDevice {
  void launch(size_t first_count, size_t second_count, const kernel::Any& any) override {
    if (!std::holds_alternative<Skipped>(any)) HostDevice::launch(first_count, second_count, any);
  }
};

template <class Kind = HostDevice>
TrainOptions on_host(const std::string& recipe) {
  TrainOptions options = options_from(recipe + ";device = 'cuda'");
  options.network.open_device = [] { return std::make_unique<Kind>(); };
  return options;
}

class OnDevice : public testing::TestWithParam<const char*> {
 protected:
  static void check_against_cpu(const TrainOptions& options, double tolerance) {
    const Dataset& data = options.regress ? numbered_patterns() : patterns();
    TrainOptions cpu = options;
    cpu.network = options.network.settled();
    cpu.network.device = DeviceKind::kCpu;
    const Trained wanted = train_on(data, cpu), found = train_on(data, options);
    EXPECT_NEAR(found.progress.best.loss, wanted.progress.best.loss, tolerance);
    const auto weights = [](const Trained& trained) { return network_of(trained.model).weights; };
    double agreeing = 0;
    for (size_t i = 0; const float weight : weights(wanted)) {
      agreeing += std::abs(weight - network_of(found.model).weights[i++]) < tolerance;
    }
    EXPECT_GT(agreeing / weights(wanted).size(), 0.9);
  }

  static const Dataset& numbered_patterns() {
    static const Dataset data = pattern_images(200, 5, 30, 1);
    return data;
  }
};

INSTANTIATE_TEST_SUITE_P(
    Networks, OnDevice,
    testing::Values(
        "", "hidden = []", "hidden = [37, 7]; activation = 'tanh'; population = 4",
        "activation = 'step'", "fitness = 'accuracy'; perturbation = 'units'", "regress = true",
        "classes = [0, 1]; activation = 'sigmoid'", "perturbation = 'full'; population = 6",
        "fitness = 'f1'; population = 6", "optimizer = 'ga'; population = 10",
        "optimizer = 'ga'; population = 4; hidden = 170; batch = 9; predictor = 'mean'",
        "optimizer = 'ga'; population = 8; parents = 3; mutation = 'laplace'; mutation-rate = 1",
        "optimizer = 'ga'; population = 8; tournament = 2; mates = 'unrelated'",
        "optimizer = 'ga'; population = 8; regress = true; max-children = 4; mates = 'distinct'",
        "optimizer = 'ga'; population = 8; parents = 0; elites = 0; predictor = 'best'",
        "optimizer = 'ga'; population = 8; parents = 1; mutation-schedule = 'adaptive'; predictor "
        "= 'vote'",
        "optimizer = 'ga'; population = 8; mutation-rate = 0; diversity-coefficient = 5; "
        "diversity-measure = 'variance'"));

TEST_P(OnDevice, ItsKernelsFollowTheCpuOnTheHost) {
  check_against_cpu(on_host(fmt::format("{};generations = 4", GetParam())), 1e-4);
}

TEST_P(OnDevice, AGpuFollowsTheCpu) {
  if (const std::string reason = input_error(open_cuda); reason != "no error")
    GTEST_SKIP() << reason;
  check_against_cpu(options_from(fmt::format("{};generations = 1;device = 'cuda'", GetParam())),
                    1e-3);
}

TEST(Device, OneThatDiffersFromTheCpuStopsTheRun) {
  const auto stops = [](const TrainOptions& options, const char* what) {
    EXPECT_THAT([&] { train_on(patterns(), options); },
                testing::ThrowsMessage<std::runtime_error>(
                    AllOf(HasSubstr("more than rounding"), HasSubstr(what))));
  };
  const std::string genetic = "optimizer = 'ga'; population = 10; generations = 2";
  stops(on_host<FaultyDevice<kernel::Activate>>(genetic), "losses");
  stops(on_host<FaultyDevice<kernel::Breed>>(genetic), "genes");
  stops(on_host<FaultyDevice<kernel::PlaceMutations>>(genetic), "genes");
  stops(on_host<FaultyDevice<kernel::DrawSteps>>(genetic), "genes");
  stops(on_host<FaultyDevice<kernel::Credit>>("generations = 2"), "weights");
  stops(on_host<FaultyDevice<kernel::Descend>>("generations = 2"), "weights");
}

TEST(Device, ASearchGoesOnFromItsSavedState) {
  for (const char* recipe : {"optimizer = 'ga'; population = 6", "population = 4"}) {
    const TrainOptions options = on_host(recipe);
    Workers workers(1);
    const Task task = make_task(patterns(), nullptr, options, workers);
    const auto first = make_network_learner(task, options.network, workers),
               second = make_network_learner(task, options.network, workers);
    first->step(0);
    State saved;
    saved(*first);
    State loaded(saved.saved());
    loaded(*second);
    for (Learner* learner : {first.get(), second.get()}) learner->step(0.5);
    EXPECT_EQ(first->validate().loss, second->validate().loss);
    for (size_t i = 0; const Figure& figure : first->figures())
      EXPECT_EQ(figure.value, second->figures()[i++].value) << figure.name;
  }
}

TEST(Device, UnpacksCodesOfCategoriesAsTheCpuDoes) {
  Dataset data;
  std::vector<uint8_t> codes(36'000), labels(codes.size());
  for (size_t row = 0; row < codes.size(); ++row) labels[row] = (codes[row] = row % 250) % 2;
  data.table = {codes.size(), {{.name = "code", .cells = numbers_from(std::move(codes))}}, true};
  data.target = {.name = "label", .cells = numbers_from(std::move(labels))};
  TrainOptions options = on_host("generations = 1");
  options.columns.categories = {"code"};
  options.validation_share = 0;
  // The first generation is checked against the CPU.
  const Model model = train_on(data, options).model;
  EXPECT_EQ(model.schema.width(), 1);
  EXPECT_EQ(network_of(model).coding.zeros.size(), 250);
}

TEST(Device, WhatItCannotDoIsRefused) {
  const auto refusal = [](const char* recipe) {
    return input_error([&] { train_on(patterns(), on_host(recipe)); });
  };
  EXPECT_THAT(refusal("weights = 'int8'"), HasSubstr("need --device cpu"));
  EXPECT_THAT(refusal("optimizer = 'ga'; population = 100000"), HasSubstr("no room for another"));
}

}  // namespace
}  // namespace ratoon
