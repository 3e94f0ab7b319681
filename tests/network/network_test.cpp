#include <set>

#include "network/reference.h"
#include "ratoon/learn/network/node_perturbation.h"
#include "ratoon/network/gradient.h"
#include "ratoon/network/rounding.h"
#include "support/support.h"

namespace ratoon {
namespace {

using testing::FloatNear;
using testing::Pointwise;

std::vector<float> random_floats(size_t count, Random& random) {
  std::vector<float> values(count);
  for (float& value : values) value = random.uniform() - 0.5;
  return values;
}

TEST(Multiply, MatchesThePlainProductForEveryWidth) {
  Random random(1, "test");
  for (size_t columns = 1; columns < 140; columns += 1 + columns / 20) {
    const size_t rows = 1 + random.below(9), depth = 1 + random.below(7);
    const auto left = random_floats(rows * depth, random);
    const auto right = random_floats(depth * columns, random);
    const bool by_rows = random.one_in(2);
    const LeftMatrix matrix{left.data(), rows, depth, by_rows ? depth : 1, by_rows ? 1 : rows};
    std::vector<double> expected(rows * columns);
    for (size_t at = 0; at < expected.size(); ++at) {
      for (size_t k = 0; k < depth; ++k) {
        const double factor = left[at / columns * matrix.row_stride + k * matrix.depth_stride];
        expected[at] += factor * right[k * columns + at % columns];
      }
    }
    on_every_simd_target([&] {
      std::vector<float> product(expected.size(), NAN);
      multiply(matrix, right.data(), columns, product.data());
      ASSERT_THAT(product, Pointwise(FloatNear(1e-6), expected)) << columns << " columns";
    });
  }
}

// A random network with a batch of examples, most of whose inputs are at their zero.
struct Setting {
  Setting(size_t width, std::vector<size_t> hidden, size_t classes, size_t count, Activation kind)
      : random(width, "test"),
        network(width, hidden, classes, kind),
        coding{random_bytes(width, random), 0.01F},
        weights(random_floats(network.weight_count(), random)),
        bytes(random_bytes(width * count, random)),
        batch(coding, count) {
    Bytes classes_of;
    for (size_t i = 0; i < count; ++i) {
      for (size_t at = 0; at < width; ++at) {
        if (!random.one_in(1 + at / 4)) bytes[i * width + at] = coding.zeros[at];
      }
      inputs.push_back(&bytes[i * width]);
      classes_of.push_back(random.below(classes));
    }
    labels = padded_labels(classes_of);
  }

  // `last` runs after each block's first half.
  template <class Step>
  void for_each_block(Step last) {
    Pass pass(network);
    for (size_t block = 0; block < batch.block_count(); ++block) {
      batch.load(block, inputs);
      pass.begin(batch.by_example(block), weights.data());
      last(pass, block, block * kBlockExamples);
    }
  }

  Verdicts judge(Fitness fitness) {
    Verdicts verdicts(batch.size());
    for_each_block([&](Pass& pass, size_t /*block*/, size_t first) {
      pass.finish(weights.data());
      pass.judge(fitness, &labels[first], &verdicts.losses[first], &verdicts.picks[first]);
    });
    return verdicts;
  }

  // By backpropagation if `pairs` is 0.
  std::vector<float> slopes(size_t pairs) {
    Gradient gradient(network, batch);
    for_each_block([&](Pass& pass, size_t block, size_t first) {
      if (pairs == 0) {
        pass.backpropagate(weights.data(), &labels[first]);
      } else {
        NodePerturbation(network, Fitness::kCrossEntropy, pairs, 0.01)
            .estimate(pass, weights.data(), &labels[first], random);
      }
      gradient.record(block, pass);
    });
    std::vector<float> result(weights.size(), NAN);
    Gradient::Scratch scratch;
    for (const WeightRows& part : split_weights(network)) {
      std::ranges::copy(gradient.of(part, scratch), result.begin() + part.offset);
    }
    return result;
  }

  double summed_loss(const std::vector<double>& exact) const {
    double sum = 0;
    for (size_t i = 0; i < inputs.size(); ++i) {
      sum += reference_loss(reference_scores(network, coding, exact.data(), inputs[i]), labels[i]);
    }
    return sum;
  }

  Random random;
  Network network;
  InputCoding coding;
  std::vector<float> weights;
  Bytes bytes;
  InputBatch batch;
  std::vector<const uint8_t*> inputs;
  Buffer<int32_t> labels;
};

void check_forward(Setting test) {
  std::vector<double> losses;
  std::vector<int32_t> picks;
  for (size_t i = 0; i < test.inputs.size(); ++i) {
    const auto scores =
        reference_scores(test.network, test.coding, test.weights.data(), test.inputs[i]);
    losses.push_back(reference_loss(scores, test.labels[i]));
    picks.push_back(reference_class(scores));
  }
  on_every_simd_target([&] {
    const Verdicts graded = test.judge(Fitness::kCrossEntropy), plain = test.judge(Fitness::kF1);
    for (size_t i = 0; i < losses.size(); ++i) {
      ASSERT_NEAR(graded.losses[i], losses[i], 1e-4) << "example " << i;
      ASSERT_EQ(plain.picks[i], picks[i]);
      ASSERT_EQ(plain.losses[i], picks[i] == test.labels[i] ? 0 : 1);
    }
  });
}

TEST(Pass, MatchesTheReferenceOnOddShapes) {
  for (size_t kind = 0; kind < kActivationNames.size(); ++kind) {
    SCOPED_TRACE(kActivationNames[kind]);
    const auto activation = static_cast<Activation>(kind);
    check_forward({1, {1}, 2, 1, activation});
    check_forward({15, {33, 5}, 3, 67, activation});
    check_forward({131, {7, 2, 17}, 11, 30, activation});
  }
  check_forward({16, {}, 2, 129, Activation::kRelu});
  check_forward({64, {}, 256, 5, Activation::kRelu});
}

TEST(Pass, GivesNaNWhereAScoreIsNotFinite) {
  for (const float fault : {NAN, INFINITY, -INFINITY}) {
    Setting test(5, {3}, 4, 9, Activation::kRelu);
    test.weights.back() = fault;
    on_every_simd_target([&] {
      for (const Fitness fitness : {Fitness::kCrossEntropy, Fitness::kAccuracy, Fitness::kF1}) {
        EXPECT_FALSE(std::isfinite(test.judge(fitness).loss(fitness, test.labels)));
      }
      EXPECT_THAT(test.slopes(2), testing::Each(0));
    });
  }
}

void check_gradient(Setting test) {
  std::vector<double> exact(test.weights.begin(), test.weights.end());
  std::vector<std::pair<size_t, double>> expected;
  for (size_t i = 0; i < exact.size(); i += 1 + test.random.below(exact.size() / 20 + 1)) {
    const double weight = exact[i];
    exact[i] = weight + 1e-6;
    const double above = test.summed_loss(exact);
    exact[i] = weight - 1e-6;
    expected.emplace_back(i, (above - test.summed_loss(exact)) / 2e-6);
    exact[i] = weight;
  }
  on_every_simd_target([&] {
    const std::vector<float> slopes = test.slopes(0);
    for (const auto& [i, slope] : expected) ASSERT_NEAR(slopes[i], slope, 1e-4) << "weight " << i;
  });
}

TEST(Gradient, BackpropagationMatchesFiniteDifferences) {
  for (const Activation activation : {Activation::kRelu, Activation::kTanh, Activation::kSigmoid}) {
    check_gradient({5, {6, 5}, 3, 67, activation});
  }
  check_gradient({2, {}, 2, 3, Activation::kRelu});
  check_gradient({271, {}, 3, 35, Activation::kRelu});
  check_gradient({3, {300}, 2, 2, Activation::kTanh});
}

TEST(Gradient, ForwardProbesApproachIt) {
  Setting test(9, {35, 3}, 4, 70, Activation::kTanh);
  on_every_simd_target([&] {
    const std::vector<float> exact = test.slopes(0);
    const auto relative_error = [&](size_t pairs) {
      const std::vector<float> estimate = test.slopes(pairs);
      double error = 0, size = 0;
      for (size_t i = 0; i < exact.size(); ++i) {
        error += std::pow(estimate[i] - exact[i], 2);
        size += std::pow(exact[i], 2);
      }
      return std::sqrt(error / size);
    };
    const double many = relative_error(400);
    EXPECT_LT(many, 1.2 * std::sqrt(test.network.unit_count() / 400.0));  // As theory has it.
    EXPECT_GT(relative_error(4), 4 * many);
  });
}

TEST(Verdicts, F1IsTheMeanOverTheClassesThatAppear) {
  Verdicts verdicts(5);
  std::ranges::copy(std::array{0, 0, 0, 3, 1}, verdicts.picks.begin());
  const Buffer<int32_t> labels = padded_labels(Bytes{0, 0, 3, 3, 0});
  EXPECT_NEAR(verdicts.loss(Fitness::kF1, labels), 1 - (4.0 / 6 + 0 + 2.0 / 3) / 3, 1e-12);
  EXPECT_EQ(verdicts.accuracy(labels), 0.6);
}

TEST(Rounding, FollowsItsRulesAndSparesTheBiases) {
  const Network network(7, {}, 5, Activation::kRelu);
  Random random(2, "test");
  const std::vector<float> weights = random_floats(40, random);
  double largest = 0, mean = 0, kept_sum = 0, kept = 0;
  for (size_t i = 0; i < 35; ++i) {
    largest = std::max<double>(largest, std::abs(weights[i]));
    mean += std::abs(weights[i]) / 35.0;
  }
  for (size_t i = 0; i < 35; ++i) {
    if (std::abs(weights[i]) > 0.7 * mean) kept_sum += std::abs(weights[i]), ++kept;
  }
  std::vector<float> int8 = weights, ternary = weights, rounded(40);
  for (size_t i = 0; i < 35; ++i) {
    int8[i] = std::round(weights[i] * 127 / largest) * largest / 127;
    ternary[i] = std::abs(weights[i]) > 0.7 * mean ? std::copysign(kept_sum / kept, weights[i]) : 0;
  }
  on_every_simd_target([&] {
    round_weights(network, WeightType::kInt8, weights, rounded);
    EXPECT_THAT(rounded, Pointwise(FloatNear(2e-5), int8));
    round_weights(network, WeightType::kTernary, weights, rounded);
    EXPECT_THAT(rounded, Pointwise(FloatNear(2e-5), ternary));
    EXPECT_EQ(std::set(rounded.begin(), rounded.begin() + 35).size(), 3U);
  });
}

TEST(InputCoding, CentresOnMediansAndScalesToOneLength) {
  const Bytes bytes = {255, 1, 255, 4, 252, 5};
  const std::vector<const uint8_t*> inputs = {&bytes[0], &bytes[2], &bytes[4]};
  const InputCoding coding = InputCoding::centred(inputs, 2);
  EXPECT_THAT(coding.zeros, ElementsAre(255, 4));
  EXPECT_NEAR(coding.scale, 8 / std::sqrt((9 + 9 + 1) / 3.0), 1e-6);
  EXPECT_TRUE(std::isnormal(InputCoding::centred(std::span(inputs).first(1), 2).scale));
}

}  // namespace
}  // namespace ratoon
