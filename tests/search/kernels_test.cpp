#include <cmath>
#include <numbers>

#include "ratoon/search/adam.h"
#include "ratoon/search/breeding.h"
#include "ratoon/search/diversity.h"
#include "support/support.h"

namespace ratoon {
namespace {

using Law = Noise::Law;

template <class Values>
double moment(const Values& values, int power) {
  double sum = 0;
  for (const double value : values) sum += std::pow(value, power);
  return sum / values.size();
}

TEST(Noise, HasTheMomentsOfEachLawAndNoMemory) {
  struct Case {
    Law law;
    double mean, square, fourth;
  };
  on_every_simd_target([] {
    for (const auto& [law, mean, square, fourth] :
         {Case{Law::kUniform, 0.5, 1. / 3, 0.2}, Case{Law::kExponential, 1, 2, 24},
          Case{Law::kGaussian, 0, 1, 3}, Case{Law::kLaplace, 0, 2, 24}}) {
      Random random(1, "test");
      const Noise noise(random);
      std::vector<float> draws(50001), part(37);
      noise.draw(law, 0, draws);
      EXPECT_NEAR(moment(draws, 1), mean, 0.02);
      EXPECT_NEAR(moment(draws, 2) / square, 1, 0.03);
      EXPECT_NEAR(moment(draws, 4) / fourth, 1, 0.12);
      double lagged = 0;
      for (size_t i = 1; i < draws.size(); ++i) lagged += (draws[i] - mean) * (draws[i - 1] - mean);
      EXPECT_NEAR(lagged / draws.size() / (square - mean * mean), 0, 0.015);
      noise.draw(law, 1003, part);
      EXPECT_TRUE(std::equal(part.begin(), part.end(), draws.begin() + 1003));
    }
  });
}

template <class Real>
void check_crossover(size_t parent_count, size_t genes) {
  std::vector<std::vector<Real>> genomes(parent_count, std::vector<Real>(genes));
  std::vector<const Real*> parents;
  for (size_t p = 0; p < parent_count; ++p) {
    for (size_t i = 0; i < genes; ++i) genomes[p][i] = i * parent_count + p;
    parents.push_back(genomes[p].data());
  }
  std::vector<Real> child(genes);
  Random random(genes, "test"), same = random;
  breed(parents, {}, random, child);

  const Noise noise(same);
  std::vector<uint32_t> bits(genes);
  std::vector<float> draws(genes);
  noise.bits(0, bits);
  noise.draw(Law::kUniform, 0, draws);
  for (size_t i = 0; i < genes; ++i) {
    const size_t source = parent_count == 2 ? bits[i / 32] >> (i % 32) & 1
                                            : static_cast<size_t>(draws[i] * parent_count);
    ASSERT_EQ(child[i], genomes[source][i]) << parent_count << " parents, gene " << i;
  }
}

TEST(Breeding, EachGeneComesFromTheParentThatItsDrawNames) {
  on_every_simd_target([] {
    for (const size_t parents : {1, 2, 3, 10, 17}) {
      for (const size_t genes : {1, 19, 2091}) {
        check_crossover<float>(parents, genes);
        check_crossover<double>(parents, genes);
      }
    }
  });
}

TEST(Breeding, MutationHasItsRateIntensityAndLaw) {
  on_every_simd_target([] {
    for (const double rate : {0.05, 0.7, 1.0}) {
      for (const Law law : {Law::kGaussian, Law::kLaplace}) {
        std::vector<float> child(static_cast<size_t>(8001 / rate));
        Random random(2, "test");
        breed(std::vector<const float*>{child.data()}, {law, rate, 0.5, {}}, random, child);
        std::erase(child, 0.0F);
        EXPECT_NEAR(child.size(), 8001, rate < 1 ? 300 : 1);
        EXPECT_NEAR(moment(child, 2), law == Law::kGaussian ? 0.25 : 0.5, 0.035);
      }
    }
  });
}

TEST(Breeding, EveryGeneOfAShortGenomeIsEquallyLikelyToMutate) {
  std::vector<double> hits(3);
  const std::vector<uint8_t> is_integer = {1, 1, 1};
  Random random(3, "test");
  for (int i = 0; i < 4000; ++i) {
    std::vector<double> child(3);
    breed(std::vector<const double*>{child.data()}, {Law::kGaussian, 0.25, 1e-3, is_integer},
          random, child);
    for (size_t gene = 0; gene < 3; ++gene) hits[gene] += std::abs(child[gene]);
  }
  EXPECT_THAT(hits, testing::Each(testing::DoubleNear(1000, 90)));
}

// Each member's contribution to each measure, straight from the definitions.
template <class Real>
std::vector<std::array<double, kMeasureCount>> reference_diversity(
    const std::vector<std::vector<Real>>& members) {
  const size_t count = members.size(), genes = members[0].size();
  std::vector<std::array<double, kMeasureCount>> result(count);
  for (size_t g = 0; g < genes; ++g) {
    double mean = 0, variance = 0;
    for (const auto& member : members) mean += member[g] / static_cast<double>(count);
    for (const auto& member : members) variance += std::pow(member[g] - mean, 2) / count;
    for (size_t i = 0; i < count; ++i) {
      result[i][2] += std::pow(members[i][g] - mean, 2) / std::sqrt(variance) / genes;
      result[i][3] += std::pow(members[i][g] - mean, 2) / genes;
    }
  }
  for (size_t i = 0; i < count; ++i) {
    for (size_t j = 0; j < count; ++j) {
      if (i == j) continue;
      double distance = 0, dot = 0, a = 0, b = 0;
      for (size_t g = 0; g < genes; ++g) {
        const double x = members[i][g], y = members[j][g];
        distance += (x - y) * (x - y), dot += x * y, a += x * x, b += y * y;
      }
      a = std::sqrt(a), b = std::sqrt(b);
      result[i][0] += std::sqrt(distance) / (count - 1);
      result[i][1] += (1 - dot / (a * b)) / (count - 1);
      result[i][4] += (std::acos(dot / (a * b)) / std::numbers::pi + std::abs(a - b) / (a + b)) /
                      2 / (count - 1);
    }
  }
  return result;
}

template <class Real>
void check_diversity(size_t count, size_t genes, DiversitySample sample, double tolerance) {
  Random random(count, "test");
  std::vector<std::vector<Real>> members(count, std::vector<Real>(genes));
  std::vector<const Real*> rows;
  for (auto& member : members) {
    const double size = 1 + random.uniform() / 4;
    for (Real& gene : member) gene = size * (random.uniform() - 0.3);
    rows.push_back(member.data());
  }
  const auto expected = reference_diversity(members);
  Workers workers(2);
  on_every_simd_target([&] {
    const Diversity diversity(std::span<const Real* const>(rows), genes, sample, random, workers);
    for (size_t measure = 0; measure < kMeasureCount; ++measure) {
      for (size_t i = 0; i < count; ++i) {
        ASSERT_NEAR(diversity.contributions(Measure(measure))[i] / expected[i][measure], 1,
                    tolerance)
            << "measure " << measure << " of " << count << " x " << genes;
      }
    }
  });
}

TEST(Diversity, MatchesItsDefinitionsWhenNothingIsLeftOut) {
  for (const auto& [count, genes] : {std::pair{2, 3}, {7, 33}, {5, 1301}}) {
    check_diversity<float>(count, genes, {99, 9999}, 1e-4);
    check_diversity<double>(count, genes, {99, 9999}, 1e-9);
  }
}

TEST(Diversity, ASampleComesClose) { check_diversity<float>(12, 5000, {}, 0.1); }

TEST(Diversity, ClonesHaveNone) {
  const std::vector<float> genome = {0.1, 0, -7};
  const std::vector<const float*> rows(3, genome.data());
  Random random(0, "test");
  Workers workers(1);
  const Diversity diversity{std::span(rows), genome.size(), {}, random, workers};
  for (size_t i = 0; i < kMeasureCount; ++i) EXPECT_EQ(diversity.overall(Measure(i)), 0);
}

TEST(Adam, MatchesItsDefinition) {
  on_every_simd_target([] {
    constexpr size_t kSize = 37;
    Adam<float> adam(kSize);
    std::vector<float> variables(kSize, 1), gradient(kSize);
    std::vector<double> expected(kSize, 1), mean(kSize), square(kSize);
    Random random(4, "test");
    for (int step = 1; step <= 5; ++step) {
      for (size_t i = 0; i < kSize; ++i) {
        const double g = gradient[i] = random.uniform() - 0.5;
        mean[i] = 0.9 * mean[i] + 0.1 * g;
        square[i] = 0.999 * square[i] + 0.001 * g * g;
        expected[i] -=
            0.1 * (0.2 * expected[i] + mean[i] / (1 - std::pow(0.9, step)) /
                                           std::sqrt(square[i] / (1 - std::pow(0.999, step))));
      }
      adam.begin_step(0.1, 0.2);
      adam.descend(0, std::span(gradient).first(3), variables);
      adam.descend(3, std::span(gradient).subspan(3), variables);
    }
    EXPECT_THAT(variables, testing::Pointwise(testing::FloatNear(1e-5), expected));
  });
}

}  // namespace
}  // namespace ratoon
