// Ranking, and generations that are planned by rank alone.

#include <numeric>

#include "ratoon/search/heredity.h"
#include "support/support.h"

namespace ratoon {
namespace {

TEST(RankingOfLosses, OfAnySizeIsStableAndPutsInvalidLossesLast) {
  constexpr double kHuge = std::numeric_limits<double>::infinity();
  const std::array<double, 9> odd = {0.0, -0.0, 1, -1, 5e-324, -1e308, kHuge, -kHuge, NAN};
  Random random(1, "losses");
  for (const size_t size : {0, 1, 9, 255, 256, 3000}) {
    std::vector<double> losses(size);
    for (double& loss : losses) loss = random.one_in(3) ? random.pick(odd) : random.uniform() - 0.5;
    Indices wanted(size);
    std::iota(wanted.begin(), wanted.end(), 0);
    std::ranges::stable_sort(
        wanted, {}, [&](uint32_t i) { return std::isfinite(losses[i]) ? losses[i] : kHuge; });
    EXPECT_EQ(ranking(losses), wanted);
  }
}

TEST(RankingOfLosses, DecidesAGenerationWheneverHereditySaysSo) {
  Random random(2, "options");
  size_t decided = 0;
  for (size_t round = 0; round < 300; ++round) {
    GeneticOptions options;
    options.population = 20;
    options.mutation_schedule = static_cast<MutationSchedule>(random.below(3));
    options.mating.mates = static_cast<Kinship>(random.below(3));
    options.mating.parents = random.below(4);
    options.mating.tournament = 1 + random.below(2);
    options.mating.sneaker_probability = 0.5;
    if (random.one_in(2)) options.mating.max_children = 6;
    std::vector<double> losses(options.population);
    for (double& loss : losses) loss = random.one_in(100) ? NAN : random.between(0, 9);
    const Heredity present = Heredity(options, 10, round).next(losses, {}, 0);
    if (!present.is_decided_by_rank(losses)) continue;
    ++decided;
    const Heredity wanted = present.next(losses, {}, 0.5);
    Heredity found = present.next_by_rank({}, 0.5);
    found.name_parents(ranking(losses));
    EXPECT_EQ(found.pedigree().sources, wanted.pedigree().sources);
    EXPECT_EQ(found.mutation_intensity(), wanted.mutation_intensity());
  }
  EXPECT_GT(decided, 30);
}

}  // namespace
}  // namespace ratoon
