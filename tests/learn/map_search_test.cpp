#include <cmath>

#include "ratoon/data/read/array.h"
#include "ratoon/learn/program/maps/weight_climb.h"
#include "ratoon/machine/bounds.h"
#include "ratoon/machine/lane_executor.h"
#include "ratoon/model/evaluation.h"
#include "ratoon/run/train.h"
#include "support/lanes_check.h"

namespace ratoon {
namespace {

TEST(Residuals, KernelsMatchPlainArithmetic) {
  on_every_simd_target([] {
    Random random(0, "residuals");
    for (const size_t count : {kRowUnit, 200 * kRowUnit}) {
      for (const bool is_hinge : {false, true}) {
        // The long rows have the largest sums that there can be.
        const bool is_extreme = count > kRowUnit;
        const int centre = is_extreme ? 0 : random.between(0, 255);
        Buffer<uint8_t> values(count);
        Buffer<int16_t> residuals(count), limits(count);
        Moments expected{0, 0};
        for (size_t i = 0; i < count; ++i) {
          values[i] = is_extreme ? 255 : random.below(256);
          const int residual = is_extreme ? INT16_MAX : random.between(-20000, 20000);
          const int side = is_extreme ? 1 : random.between(is_hinge ? -1 : 0, 1);
          residuals[i] = static_cast<int16_t>(residual);
          limits[i] = static_cast<int16_t>(side * kResidualLimit);
          if (side == 0 || (is_hinge && residual * side <= 0)) continue;
          expected.product +=
              (values[i] - centre) * std::clamp<int>(residual, -kResidualLimit, kResidualLimit);
          expected.square += (values[i] - centre) * (values[i] - centre);
        }
        const Readings readings{values.data(), centre};
        const Moments moments = moments_of(readings, {residuals, limits.data(), is_hinge});
        ASSERT_EQ(moments.product, expected.product);
        ASSERT_EQ(moments.square, expected.square);

        const int weight = is_extreme ? kHeaviestWeight : random.between(-900, 900);
        Buffer<int16_t> changed = residuals;
        change_weight(readings, 0, weight, changed);
        for (size_t i = 0; i < count; ++i) {
          const double score = std::floor(1.0 * weight * (values[i] - centre) / kWeightUnit + 0.5);
          ASSERT_EQ(changed[i], residuals[i] - score);
        }
        change_weight(readings, weight, 0, changed);
        ASSERT_EQ(changed, residuals);
      }
    }
  });
}

TEST(WeightClimb, ItsGainIsWhatScoringEveryExampleAgainWouldShow) {
  Random random(0, "gain");
  Buffer<uint8_t> values(kRowUnit);
  Buffer<int16_t> residuals(kRowUnit), limits(kRowUnit, kResidualLimit);
  for (size_t i = 0; i < kRowUnit; ++i) {
    values[i] = random.below(256);
    residuals[i] = static_cast<int16_t>(3 * (values[i] - 100) + random.between(-200, 200));
  }
  const WeightSteps steps{.largest = 60, .rounds = 20, .price = 999};
  const auto loss = [&](int64_t weight) {
    int64_t sum = steps.price * weight * weight;
    for (size_t i = 0; i < kRowUnit; ++i) {
      const int64_t error = kWeightUnit * residuals[i] - weight * (values[i] - 100);
      sum += error * error;
    }
    return sum;
  };
  const Moments moments = moments_of({values.data(), 100}, {residuals, limits.data(), false});
  const auto [weight, gain] = climb_weight(0, moments, steps, random);
  EXPECT_NEAR(weight, 3 * kWeightUnit, 30);
  EXPECT_EQ(gain, loss(0) - loss(weight));
}

// Waves of any phase, whose pitch is the class.
template <class T>
Dataset waves(size_t count, const Shape& shape, size_t classes, uint64_t seed) {
  Random random(seed, "waves");
  std::vector<T> values;
  Bytes labels;
  for (size_t i = 0; i < count; ++i) {
    const double pitch = 0.3 + 2.0 * labels.emplace_back(i % classes) / classes,
                 phase = 7 * random.uniform();
    for (size_t at = 0; at < element_count(shape); ++at)
      values.push_back(static_cast<T>(120 + 60 * std::sin(pitch * (at % shape.back()) + phase) +
                                      random.below(16)));
  }
  Array array{{count}, numbers_from(std::move(values))};
  array.extents.insert(array.extents.end(), shape.begin(), shape.end());
  Dataset data = examples_in(array);
  data.target = {.name = "label", .cells = numbers_from(std::move(labels))};
  return data;
}

Trained evolve_maps(const Dataset& data, TrainOptions options = {}, size_t threads = 2,
                    double size_price = 20) {
  options.program.size_price = size_price;
  options.limits.generations = options.limits.generations.value_or(3);
  Workers workers(threads);
  Trained trained = train(make_task(data, nullptr, options, workers), options, workers,
                          {[](const Progress&, const Learner&) { return true; }});
  EXPECT_EQ(trained.figures.at(0).name, "maps");
  return trained;
}

double accuracy_on(const Model& model, const Dataset& data) {
  Workers workers(2);
  return evaluate(model, match(model.schema, data, workers), workers).confusion.accuracy();
}

TEST(MapSearch, LearnsSignalsOfFloatsOrBytesInManyClasses) {
  EXPECT_GT(accuracy_on(evolve_maps(waves<float>(120, {64}, 20, 1)).model,
                        waves<float>(100, {64}, 20, 2)),
            0.9);
  const Model on_bytes = evolve_maps(waves<uint8_t>(30, {64}, 3, 1)).model;
  EXPECT_TRUE(on_bytes.schema.encoding.empty());
  EXPECT_GT(accuracy_on(on_bytes, waves<uint8_t>(60, {64}, 3, 2)), 0.9);
}

TEST(MapSearch, APicturesProgramRunsInLanesAsInTheInterpreter) {
  for (const Shape& shape : {Shape{20, 20}, Shape{3, 45, 90}}) {
    const Dataset data = waves<uint8_t>(24, shape, 2, 1);
    const Model model = evolve_maps(data).model;
    EXPECT_GT(accuracy_on(model, waves<uint8_t>(30, shape, 2, 2)), 0.9);
    const Bytes& bytecode = bytecode_of(model, "");
    const size_t width = element_count(shape);
    EXPECT_EQ(LaneExecutor(bytecode, width).strands_in_lanes() + 1,
              Program(bytecode).strand_count());
    EXPECT_TRUE(lanes_match_interpreter(bytecode, bytes_in(data).first(width), width, {}));
  }
}

// The planes of these leave room for fewer maps than usual. One too many would cut them short.
TEST(MapSearch, AFullProgramLeavesEachStrandItsShareOfTheMachine) {
  for (const Shape& shape : {Shape{32, 50}, Shape{40, 40, 6}}) {
    const Model model = evolve_maps(waves<uint8_t>(12, shape, 2, 1), {}, 2, 1).model;
    const Bytes& bytecode = bytecode_of(model, "");
    EXPECT_EQ(LaneExecutor(bytecode, element_count(shape)).strands_in_lanes() + 1,
              Program(bytecode).strand_count());
  }
}

TEST(MapSearch, GivesTheSameBytesOnAnyThreadCountAndSimdTarget) {
  TrainOptions tight;
  tight.program.max_bytes = 400;
  const Dataset data = waves<float>(70, {40}, 3, 1);
  for (const TrainOptions& options : {TrainOptions(), tight}) {
    const Bytes expected = serialize(evolve_maps(data, options, 1).model);
    on_every_simd_target(
        [&] { EXPECT_EQ(serialize(evolve_maps(data, options, 3).model), expected); });
  }
}

TEST(MapSearch, KeepsWithinItsLimitsInEveryGeneration) {
  const Dataset data = waves<uint8_t>(60, {20, 20}, 6, 1);
  TrainOptions options;
  options.program.max_bytes = 1900;
  options.program.max_steps = 90'000;
  options.limits.generations = 16;
  Workers workers(2);
  double died = 0;
  const auto check = [&](const Progress&, const Learner& learner) {
    const Bytes bytecode = std::get<ProgramModel>(learner.candidate()).bytecode;
    EXPECT_LE(bytecode.size(), 1900);
    EXPECT_LE(most_steps(bytecode, 400), 90'000);
    died += learner.figures().at(2).value;
    return true;
  };
  const Model model =
      train(make_task(data, nullptr, options, workers), options, workers, {check}).model;
  EXPECT_GT(accuracy_on(model, waves<uint8_t>(60, {20, 20}, 6, 2)), 0.9);
  EXPECT_GT(died, 0);
}

}  // namespace
}  // namespace ratoon
