#include <cmath>
#include <numbers>

#include "ratoon/search/cma.h"
#include "ratoon/search/genetic.h"
#include "ratoon/search/strategy.h"
#include "support/support.h"

namespace ratoon {
namespace {

using Point = std::span<const double>;
using Objective = std::function<double(Point)>;
using Vector = std::vector<double>;

double sphere(Point x) {
  double sum = 0;
  for (const double value : x) sum += (value - 1) * (value - 1);
  return sum;
}

// Its axes span a factor of 1,000, and `mixing` turns them away from the variables' own.
double ellipsoid(Point x, double mixing) {
  double sum = 0, total = 0;
  for (const double value : x) total += value;
  for (size_t i = 0; i < x.size(); ++i) {
    sum += std::pow(1e6, i / (x.size() - 1.0)) * std::pow(x[i] - 2 * mixing * total / x.size(), 2);
  }
  return sum;
}

double rastrigin(Point x) {
  double sum = 0;
  for (const double v : x) sum += v * v + 10 * (1 - std::cos(2 * std::numbers::pi * v));
  return sum;
}

void run(Optimizer<double>& search, const Objective& objective, size_t budget, double target = -1) {
  const size_t size = search.space().dimensions();
  while (search.evaluations() < budget && search.best_loss() > target) {
    const Vector points = search.ask_all();
    Vector losses;
    for (size_t i = 0; i < points.size(); i += size)
      losses.push_back(objective({&points[i], size}));
    search.tell(losses, 1.0 * search.evaluations() / budget);
  }
}

class EveryOptimizer : public testing::TestWithParam<std::string> {
 protected:
  std::unique_ptr<Optimizer<double>> make(const Space& space, size_t threads = 1) {
    workers_ = std::make_unique<Workers>(threads);
    const Vector start(space.dimensions());
    if (GetParam() == "es") {
      StrategyOptions options;
      options.population = 20;
      options.sigma = 0.5;
      return std::make_unique<Strategy<double>>(space, start, options, 1, *workers_);
    }
    if (GetParam() == "ga") {
      GeneticOptions options;
      options.population = 40;
      return std::make_unique<Genetic<double>>(space, founder_around(space, start, 0.5), options, 1,
                                               *workers_);
    }
    CmaOptions options;
    if (GetParam() == "separable") options.covariance = CovarianceForm::kDiagonal;
    return std::make_unique<Cma>(space, start, options, 1);
  }

  std::unique_ptr<Workers> workers_;
};

INSTANTIATE_TEST_SUITE_P(Search, EveryOptimizer, testing::Values("ga", "es", "cma", "separable"),
                         [](const auto& test) { return test.param; });

TEST_P(EveryOptimizer, FindsAMinimumAndReportsTheBestThatItSaw) {
  for (const size_t size : {1, 6}) {
    const auto search = make(Space(size));
    double least = INFINITY;
    run(*search, [&](Point x) { return least = std::min(least, sphere(x)), sphere(x); }, 6000);
    EXPECT_LT(least, 1e-4);
    EXPECT_EQ(search->best_loss(), least);
    EXPECT_EQ(sphere(search->best_point()), least);
  }
}

TEST_P(EveryOptimizer, CountsInvalidLossesAndStillConverges) {
  const auto search = make(Space(4));
  size_t calls = 0;
  const double invalid[] = {NAN, INFINITY, -INFINITY};
  run(*search, [&](Point x) { return ++calls % 5 == 0 ? invalid[calls % 3] : sphere(x); }, 6000);
  EXPECT_EQ(search->invalid_losses(), calls / 5);
  EXPECT_NEAR(search->best_loss(), 0, 1e-3);
}

TEST_P(EveryOptimizer, OutlivesGenerationsWithNoValidLoss) {
  const auto search = make(Space(3));
  run(*search, [](Point /*x*/) { return NAN; }, 200);
  EXPECT_TRUE(search->best_point().empty());
  run(*search, sphere, 5000);
  EXPECT_LT(search->best_loss(), 1e-3);
}

TEST_P(EveryOptimizer, StaysInBoundsAndGivesWholeIntegers) {
  const std::vector<size_t> integers = {0, 1, 2};
  const Space space(6, {-9, -2.5, -INFINITY, -0.1, -INFINITY, 0}, {9, 3.5, INFINITY, 0.3, 2, 0},
                    integers);
  const Vector wanted = {-4.2, 7, 5, 1, 1.5, 1}, nearest = {-4, 3, 5, 0.3, 1.5, 0};
  const auto search = make(space);
  size_t faults = 0;
  run(
      *search,
      [&](Point x) {
        double sum = 0;
        for (size_t i = 0; i < x.size(); ++i) {
          faults += x[i] < space.lower(i) || x[i] > space.upper(i);
          faults += i < 3 && x[i] != std::round(x[i]);
          sum += std::pow(x[i] - wanted[i], 2);
        }
        return sum;
      },
      6000);
  EXPECT_EQ(faults, 0U);
  EXPECT_THAT(search->best_point(), testing::Pointwise(testing::DoubleNear(0.02), nearest));
}

TEST_P(EveryOptimizer, RepeatsItselfOnAnyThreadCount) {
  const auto points_after_a_while = [&](size_t threads) {
    const auto search = make(Space(GetParam() == "cma" ? 9 : 1100), threads);
    run(*search, sphere, 100);
    EXPECT_EQ(search->ask_all(), search->ask_all());
    return search->ask_all();
  };
  EXPECT_EQ(points_after_a_while(1), points_after_a_while(3));
}

TEST_P(EveryOptimizer, RefusesBadCalls) {
  EXPECT_THAT(input_error([&] { make(Space(2))->tell(Vector(1)); }), HasSubstr("1 losses were"));
  EXPECT_THAT(input_error([&] { make(Space(1, {1}, {2})); }), HasSubstr("variable 0 starts at 0"));
}

TEST(Space, RefusesBoundsThatHoldNoPoint) {
  const std::vector<size_t> first = {0};
  EXPECT_THAT(input_error([] { Space(0); }), HasSubstr("0 variables"));
  EXPECT_THAT(input_error([] { Space(2, {0}, {}); }), HasSubstr("1 lower bounds for 2"));
  EXPECT_THAT(input_error([] { Space(1, {NAN}, {1}); }), HasSubstr("no value from nan to 1"));
  EXPECT_THAT(input_error([&] { Space(1, {0.2}, {0.8}, first); }), HasSubstr("no whole value"));
}

TEST(Space, FoldsEveryNumberIntoItsBoundsAndBack) {
  const Space space(3, {-1, 2, -INFINITY}, {0.1, INFINITY, 5});
  for (size_t i = 0; i < 3; ++i) {
    for (int step = -900; step < 900; ++step) {
      const double folded = space.fold(i, step / 97.0);
      ASSERT_TRUE(folded >= space.lower(i) && folded <= space.upper(i));
      ASSERT_NEAR(space.fold(i, space.unfold(i, folded)), folded, 1e-12);
      ASSERT_NEAR(space.fold(i, step / 97.0 + 1e-3), folded, 1.001e-3);
    }
  }
  std::vector<float> point = {1, 0, 9};
  space.confine<float>(point);
  EXPECT_LE(point[0], 0.1);  // The float nearest to 0.1 is above it.
}

size_t cost_of(const Objective& objective, size_t size, const CmaOptions& options) {
  Cma search(Space(size), Vector(size, 3), options, 2);
  run(search, objective, 60000, 1e-8);
  EXPECT_LE(search.best_loss(), 1e-8);
  return search.evaluations();
}

TEST(Cma, LearnsARotatedEllipsoidAndFasterWithTheActiveUpdate) {
  const Objective rotated = [](Point x) { return ellipsoid(x, 1); };
  CmaOptions passive;
  passive.active = false;
  const size_t active_cost = cost_of(rotated, 10, {});
  EXPECT_LT(active_cost, 5000U);
  EXPECT_LT(active_cost, 0.9 * cost_of(rotated, 10, passive));
}

TEST(Cma, TheSeparableFormLearnsScalesFaster) {
  const Objective upright = [](Point x) { return ellipsoid(x, 0); };
  CmaOptions separable;
  separable.covariance = CovarianceForm::kDiagonal;
  EXPECT_LT(cost_of(upright, 16, separable), 0.6 * cost_of(upright, 16, {}));
}

TEST(Cma, RestartsEscapeLocalMinimaAndThenEnd) {
  CmaOptions options;
  options.sigma = 2;
  Cma restarting(Space(4), Vector(4, 3), options, 2);
  run(restarting, rastrigin, 60000, 1e-8);
  EXPECT_LE(restarting.best_loss(), 1e-8);
  EXPECT_GT(restarting.restarts(), 0U);
  EXPECT_EQ(restarting.population(), size_t{8} << restarting.restarts());

  options.restarts = 0;
  Cma single(Space(4), Vector(4, 3), options, 2);
  run(single, sphere, 3000);
  EXPECT_THAT(std::string(single.ending()), HasSubstr("converged"));
}

class GeneticSearch : public testing::Test {
 protected:
  GeneticSearch() { options_.population = 40; }

  Genetic<double> make(size_t size = 20) {
    const Space space(size);
    return {space, founder_around(space, Vector(size), 1), options_, 3, workers_};
  }

  GeneticOptions options_;
  Workers workers_{1};
};

TEST_F(GeneticSearch, ElitesSurviveUnchangedAndChildrenHaveTheirParentsGenes) {
  options_.mutation_rate = 0;
  options_.mating.parents = 3;
  Genetic<double> search = make();
  for (size_t generation = 1; generation <= 4; ++generation) {
    const Vector before = search.ask_all();
    run(search, sphere, 40 * generation);
    EXPECT_EQ(sphere(search.leader()), search.best_loss());
    double first_gene = 0;
    for (size_t i = 0; i < 40; ++i) {
      const Indices& sources = search.pedigree().sources[i];
      EXPECT_EQ(sources.size(), i < 4 ? 1U : 3U);
      for (size_t gene = 0; gene < 20; ++gene) {
        ASSERT_TRUE(std::ranges::any_of(sources, [&](uint32_t source) {
          return before[source * 20 + gene] == search.member(i)[gene];
        }));
      }
      first_gene += search.member(i)[0] / 40;
    }
    EXPECT_NEAR(search.mean()[0], first_gene, 1e-12);
  }
}

TEST_F(GeneticSearch, CrossoverBeatsCloningWhichBeatsFreshVectors) {
  Vector reached;
  for (const size_t parents : {0, 1, 2}) {
    options_.mating.parents = parents;
    Genetic<double> search = make();
    run(search, sphere, 2000);
    reached.push_back(search.best_loss());
  }
  EXPECT_GT(reached[0], reached[1]);
  EXPECT_GT(reached[1], reached[2]);
}

TEST_F(GeneticSearch, ARisingCoefficientRaisesEveryMeasureUnlessTheTermIsShared) {
  options_.mutation_schedule = MutationSchedule::kConstant;
  options_.mutation_intensity = 0.2;
  const auto settle = [&](double coefficient) {
    options_.diversity_coefficient = coefficient;
    Genetic<double> search = make();
    double sum = 0;
    for (size_t generation = 1; generation <= 80; ++generation) {
      run(search, sphere, 40 * generation);
      if (generation > 50) sum += search.diversity().overall(options_.diversity_measure);
    }
    return sum;
  };
  const double units[] = {1, 20, 5, 10, 20};  // The measures differ in size.
  for (size_t measure = 0; measure < kMeasureCount; ++measure) {
    options_.diversity_measure = Measure(measure);
    const double none = settle(0), some = settle(units[measure]), much = settle(5 * units[measure]);
    EXPECT_GT(some, none) << measure;
    EXPECT_GT(much, some) << measure;
  }
  options_.diversity_term = DiversityTerm::kShared;
  EXPECT_EQ(settle(100), settle(0));
}

TEST_F(GeneticSearch, SchedulesMoveTheIntensity) {
  const auto after = [&](MutationSchedule schedule, double intensity, size_t budget) {
    options_.mutation_schedule = schedule;
    options_.mutation_intensity = intensity;
    Genetic<double> search = make();
    run(search, sphere, budget);
    return std::pair(search.heredity().mutation_intensity(), search.best_loss());
  };
  EXPECT_EQ(after(MutationSchedule::kConstant, 1, 400).first, 1);
  EXPECT_NEAR(after(MutationSchedule::kAnnealed, 1, 400).first, 0.1, 1e-9);
  for (const double unsuitable : {1e-3, 10.0}) {
    EXPECT_LT(after(MutationSchedule::kAdaptive, unsuitable, 12000).second,
              after(MutationSchedule::kConstant, unsuitable, 12000).second / 100);
  }
}

TEST_F(GeneticSearch, APopulationTooLargeIsRefusedWithItsSize) {
  options_.population = 1'000'000'000;
  EXPECT_THAT(input_error([&] { make(1000); }),
              testing::ContainsRegex("1000000000 with 1000 genes each would need [0-9.]+ GB"));
}

TEST(Strategy, MembersMirrorEachOtherAroundTheCentre) {
  Workers workers(1);
  StrategyOptions options;
  Strategy<float> search(Space(1030), std::vector<float>(1030, 2), options, 0, workers);
  const std::vector<float> points = search.ask_all();
  double squares = 0;
  for (size_t i = 0; i < 1030; ++i) {
    ASSERT_NEAR(points[i] + points[1030 + i], 4, 1e-6);
    squares += std::pow(points[i] - 2, 2);
  }
  EXPECT_NEAR(std::sqrt(squares / 1030), options.sigma, 0.01);
  options.population = 7;
  EXPECT_THAT(input_error([&] { Strategy<float>(Space(1), {0}, options, 0, workers); }),
              HasSubstr("must be even"));
}

}  // namespace
}  // namespace ratoon
