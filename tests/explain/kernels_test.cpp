#include "ratoon/explain/kernels.h"

#include <cmath>

#include "support/support.h"

namespace ratoon::explain {
namespace {

constexpr size_t kTestLanes = 64;

std::vector<float> whole_floats(size_t count, int low, int high, Random& random) {
  std::vector<float> values(count);
  for (float& value : values) value = random.between(low, high);
  return values;
}

TEST(ExplainKernels, WidenSubtractAndAddAsPlainCodeDoes) {
  Random random(1, "test");
  const Bytes bytes = random_bytes(kTestLanes, random), others = random_bytes(kTestLanes, random);
  const std::vector<int32_t> integers(bytes.begin(), bytes.end());
  on_every_simd_target([&] {
    std::vector<float> sums(kTestLanes), differences(kTestLanes), wide(kTestLanes);
    widen_bytes(bytes.data(), 7, kTestLanes, sums.data());
    subtract_bytes(bytes.data(), others.data(), kTestLanes, differences.data());
    add_scaled(differences.data(), 0.5, kTestLanes, sums.data());
    widen_integers(integers.data(), kTestLanes, wide.data());
    for (size_t i = 0; i < kTestLanes; ++i) {
      ASSERT_EQ(sums[i], bytes[i] - 7 + 0.5 * (bytes[i] - others[i]));
      ASSERT_EQ(wide[i], bytes[i]);
    }
  });
}

TEST(ExplainKernels, PiecesShareTheirReading) {
  Random random(2, "test");
  const std::vector<float> pieces = whole_floats(2 * kTestLanes, 1, 200, random);
  on_every_simd_target([&] {
    for (const Op pool : {Op::kHighest, Op::kTotal, Op::kAddUp}) {
      Sensor sensor;
      sensor.pool = pool;
      std::vector<float> shares = pieces;
      share_reading(sensor, shares.data(), 2, kTestLanes);
      for (size_t i = 0; i < 2 * kTestLanes; ++i) {
        const double own = pieces[i], other = pieces[(i + kTestLanes) % pieces.size()];
        const double expected = pool == Op::kAddUp   ? own
                                : pool == Op::kTotal ? own * std::min(1.0, 255 / (own + other))
                                : own == other       ? own / 2
                                                     : own * (own > other);
        ASSERT_NEAR(shares[i], expected, 0.01);
      }
    }
  });
}

TEST(ExplainKernels, ProductsMatchPlainCode) {
  Random random(3, "test");
  for (size_t round = 0; round < 9; ++round) {
    const size_t features = 1 + round / 3, outputs = 1 + round % 3, units = 1 + random.below(4);
    const std::vector<float> values = whole_floats(features * units * kTestLanes, -9, 9, random),
                             factors = whole_floats(units * outputs * kTestLanes, -9, 9, random);
    std::vector<float> expected(features * outputs * kTestLanes);
    for (size_t i = 0; i < expected.size() * units; ++i) {
      const size_t at = i / units, unit = i % units, lane = at % kTestLanes, row = at / kTestLanes;
      expected[at] += values[(row / outputs * units + unit) * kTestLanes + lane] *
                      factors[(unit * outputs + row % outputs) * kTestLanes + lane];
    }
    on_every_simd_target([&] {
      std::vector<float> sums(expected.size(), NAN);
      sum_products(values.data(), features, factors.data(), units, outputs, kTestLanes, sums.data(),
                   kTestLanes);
      ASSERT_EQ(sums, expected);
    });
  }
}

TEST(ExplainKernels, ASecantOfNoLengthIsFlat) {
  Random random(3, "test");
  const std::vector<float> sums = whole_floats(kTestLanes, 0, 4, random),
                           activations = whole_floats(kTestLanes, -9, 9, random);
  on_every_simd_target([&] {
    std::vector<float> factors(2 * kTestLanes, 3);
    scale_by_secant(sums.data(), 2, activations.data(), 1, 2, kTestLanes, factors.data());
    for (size_t i = 0; i < factors.size(); ++i) {
      const double run = sums[i % kTestLanes] - 2, rise = activations[i % kTestLanes] - 1;
      ASSERT_NEAR(factors[i], run == 0 ? 0 : 3 * rise / run, 1e-4);
    }
  });
}

TEST(ExplainKernels, ASoftmaxOfTwoIsLogistic) {
  Random random(4, "test");
  const std::vector<float> points = whole_floats(2 * kTestLanes, -300, 300, random);
  on_every_simd_target([&] {
    std::vector<float> chances = points, highest(kTestLanes);
    take_softmax(chances.data(), 0.125, std::array{0.0F, 1.0F}, kTestLanes, highest.data());
    for (size_t i = 0; i < kTestLanes; ++i) {
      const double first = 1 / (1 + std::exp(0.125 * (points[kTestLanes + i] - points[i]) + 1));
      ASSERT_NEAR(chances[i], first, 1e-6);
      ASSERT_NEAR(highest[i], std::max(first, 1 - first), 1e-6);
    }
  });
}

TEST(ExplainKernels, SumsAndRoundingTakeAnyCount) {
  Random random(5, "test");
  for (const size_t count : {0, 1, 37, 70'001}) {
    const Bytes bytes = random_bytes(count, random);
    size_t above = 0, sum = 0, squares = 0;
    std::vector<float> values;
    std::vector<int32_t> rounded, left;
    for (const int byte : bytes) {
      above += byte > 9;
      sum += byte > 9 ? byte : 0;
      squares += byte > 9 ? byte * byte : 0;
      values.push_back(byte + 0.75F);
      rounded.push_back(byte - 99);
      left.push_back(5 - rounded.back());
    }
    on_every_simd_target([&] {
      ASSERT_THAT(sums_above(bytes, 9), testing::FieldsAre(above, sum, squares));
      std::vector<int32_t> points(count), rest(count, 5);
      round_points(values.data(), 100, count, points.data(), rest.data());
      ASSERT_EQ(points, rounded);
      ASSERT_EQ(rest, left);
    });
  }
}

}  // namespace
}  // namespace ratoon::explain
