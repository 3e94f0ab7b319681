// The kernels of fronts and of the surrogate, against plain code.

#include <cmath>

#include "ratoon/search/pareto/front.h"
#include "ratoon/search/pareto/leads.h"
#include "ratoon/search/surrogate/gaussian_process.h"
#include "support/support.h"

namespace ratoon {
namespace {

std::vector<double> uniform_numbers(size_t count, Random& random) {
  std::vector<double> numbers(count);
  for (double& number : numbers) number = random.uniform();
  return numbers;
}

TEST(Front, HasTheRowsThatAPlainSearchFindsEvenWithTies) {
  Random random(1, "test");
  for (size_t trial = 0; trial < 40; ++trial) {
    const size_t width = 2 + trial % 4, count = random.below(150);
    std::vector<double> table = uniform_numbers(count * width, random);
    for (double& value : table) value = std::round(value * (trial % 3 == 0 ? 4 : 1000));
    const auto covers = [&](size_t a, size_t b) {
      return std::equal(&table[a * width], &table[a * width] + width, &table[b * width],
                        std::less_equal());
    };
    Indices wanted;
    for (uint32_t row = 0; row < count; ++row) {
      bool is_beaten = false;
      for (size_t other = 0; other < count; ++other) {
        is_beaten = is_beaten || (covers(other, row) && (other < row || !covers(row, other)));
      }
      if (!is_beaten) wanted.push_back(row);
    }
    EXPECT_EQ(non_dominated(table, width), wanted);
  }
}

TEST(Rivals, GiveTheLeastLeadOfPlainCode) {
  on_every_simd_target([] {
    Random random(2, "test");
    for (size_t count = 1; count < 40; ++count) {
      const std::vector<float> own = {0.3F, 0.2F, 0.5F};
      Rivals rivals(count, own.size());
      Lead wanted{INFINITY, 0};
      for (size_t i = 0; i < count; ++i) {
        float squares = 0, largest = -INFINITY;
        for (size_t k = 0; k < own.size(); ++k) {
          const float gap = (rivals.at(i, k) = random.uniform()) - own[k];
          squares += gap > 0 ? gap * gap : 0;
          largest = std::max(largest, gap);
        }
        wanted.size = std::min(wanted.size, largest > 0 ? squares : largest);
        wanted.behind += largest > 0 ? 0 : 1;
      }
      EXPECT_NEAR(rivals.least_lead(own).size, wanted.size, 1e-6);
      EXPECT_EQ(rivals.least_lead(own).behind, wanted.behind);
    }
  });
}

// With K a = y - the noise's part, a process's mean at a point is the sum of its correlations times
// a.
TEST(GaussianProcess, SolvesThePlainEquationsAndLearnsWhichVariablesMatter) {
  on_every_simd_target([] {
    constexpr size_t kSize = 3, kCount = 45;
    Random random(3, "test");
    const std::vector<double> points = uniform_numbers(kCount * kSize, random);
    const std::vector<double> probes = uniform_numbers(9 * kSize, random);
    const auto truth = [](const double* x) { return std::sin(4 * x[0]) + x[1] * x[1]; };
    GaussianProcess process({1, 1, 1}, {false, false, false});
    process.add(std::span(points).first(7 * kSize));
    process.add(std::span(points).subspan(7 * kSize));
    std::vector<GaussianProcess::Output> outputs(1);
    for (size_t i = 0; i < kCount; ++i) outputs[0].values.push_back(truth(&points[i * kSize]));
    process.set_outputs(outputs);
    const auto plain_mean = [&](const double* x) {
      double sum = 0;
      for (size_t i = 0; i < kCount; ++i) {
        const double s =
            std::sqrt(5 * process.squared_distance({x, kSize}, {&points[i * kSize], kSize}));
        sum += (1 + s + s * s / 3) * std::exp(-s) * process.noise_at(i, 0) / process.noise();
      }
      return sum;
    };
    for (size_t i = 0; i < kCount; ++i) {
      EXPECT_NEAR(plain_mean(&points[i * kSize]) + process.noise_at(i, 0), outputs[0].values[i],
                  1e-8);
    }
    for (int step = 0; step < 20; ++step) {
      process.adapt();
      process.set_outputs(outputs);
    }
    EXPECT_GT(process.length_scale(2), 5 * process.length_scale(0));
    GaussianProcess::Prediction prediction;
    process.predict(probes, prediction);
    for (size_t i = 0; i < probes.size() / kSize; ++i) {
      EXPECT_NEAR(prediction.means[0][i], plain_mean(&probes[i * kSize]), 1e-5);
      EXPECT_NEAR(prediction.means[0][i], truth(&probes[i * kSize]), 0.02);
    }
  });
}

}  // namespace
}  // namespace ratoon
