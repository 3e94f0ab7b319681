#include <cmath>

#include "ratoon/search/mating.h"
#include "support/support.h"

namespace ratoon {
namespace {

using testing::DoubleNear;
using testing::Pointwise;

constexpr size_t kDraws = 20000;

// How often each of `members` was drawn, as a share.
std::vector<double> shares(const Indices& chosen, size_t members) {
  std::vector<double> result(members);
  for (const uint32_t member : chosen) result.at(member) += 1.0 / chosen.size();
  return result;
}

auto near(const std::vector<double>& expected) { return Pointwise(DoubleNear(0.015), expected); }

TEST(Selection, InvalidLossesRankLastAndAreCounted) {
  const std::vector<double> losses = {NAN, 2, -INFINITY, 1, INFINITY, 1};
  EXPECT_THAT(ranking(losses), ElementsAre(3, 5, 1, 0, 2, 4));
  EXPECT_EQ(count_invalid(losses), 3U);
  EXPECT_THAT(centred_ranks(losses), near({0.3, -0.1, 0.3, -0.4, 0.3, -0.4}));
}

TEST(Selection, EachRuleDrawsWithItsOwnOdds) {
  const std::vector<double> losses = {0.7, NAN, 0.4, 0.9};
  Random random(1, "test");
  EXPECT_THAT(shares(select_by_truncation(losses, 0.5, kDraws, random), 4), near({.5, 0, .5, 0}));
  EXPECT_THAT(shares(select_by_truncation(losses, 1, kDraws, random), 4),
              near({1. / 3, 0, 1. / 3, 1. / 3}));
  EXPECT_THAT(shares(select_in_proportion(losses, 1, kDraws, random), 4), near({.3, 0, .6, .1}));
  EXPECT_THAT(shares(select_by_tournament(losses, 2, kDraws, random), 4),
              near({3. / 9, 0, 5. / 9, 1. / 9}));
}

TEST(Selection, DrawsEvenlyWhenNothingTellsMembersApart) {
  Random random(2, "test");
  const std::vector<double> worst = {1, NAN, 1}, dead = {NAN, INFINITY};
  EXPECT_THAT(shares(select_in_proportion(worst, 1, kDraws, random), 3), near({.5, 0, .5}));
  EXPECT_THAT(shares(select_in_proportion(dead, 1, kDraws, random), 2), near({.5, .5}));
  EXPECT_THAT(shares(select_by_tournament(dead, 3, kDraws, random), 2), near({.5, .5}));
}

TEST(Selection, LexicaseKeepsSpecialistsAndDropsTheAverage) {
  const std::vector<float> errors = {0, 9, 9,    // Best on the first case.
                                     1, 1, 1,    // Best on none.
                                     9, 0, 0,    // Best on two, like the next.
                                     9, 0, 0,    //
                                     0, 0, NAN,  // Invalid.
                                     9, 0, 5};   // Ties, and then loses.
  Random random(3, "test");
  EXPECT_THAT(shares(select_by_lexicase(errors, 3, kDraws, random), 6),
              near({1. / 3, 0, 1. / 3, 1. / 3, 0, 0}));
}

// Member i has the loss i, and members 2k and 2k + 1 are siblings.
Pedigree plan(const MatingOptions& options, uint64_t seed, bool reverse_plain_losses = false) {
  std::vector<double> losses(100), plain(100);
  Pedigree present;
  for (uint32_t i = 0; i < 100; ++i) {
    losses[i] = i;
    plain[i] = reverse_plain_losses ? 100 - i : i;
    present.sources.push_back({i / 2, 50 + i / 2});
  }
  options.check(100);
  Random random(seed, "test");
  return plan_generation(plain, losses, present, options, random);
}

Indices all_parents(const MatingOptions& options, bool reverse_plain_losses = false) {
  Indices parents;
  for (uint64_t seed = 0; seed < 30; ++seed) {
    const Pedigree next = plan(options, seed, reverse_plain_losses);
    for (size_t i = next.elites; i < next.sources.size(); ++i) {
      EXPECT_EQ(next.sources[i].size(), options.parents);
      parents.insert(parents.end(), next.sources[i].begin(), next.sources[i].end());
    }
  }
  return parents;
}

double share_from(const Indices& parents, uint32_t first, uint32_t end) {
  return 1.0 * std::ranges::count_if(parents, [&](uint32_t i) { return i >= first && i < end; }) /
         parents.size();
}

TEST(Mating, ElitesAreChosenOnThePlainLossAndJoinThePool) {
  MatingOptions options;
  options.gene_pool = 0.3;
  options.sneaker_probability = 0;
  const Pedigree next = plan(options, 0, true);
  ASSERT_EQ(next.elites, 10U);
  for (uint32_t i = 0; i < 10; ++i) EXPECT_THAT(next.sources[i], ElementsAre(99 - i));
  const Indices parents = all_parents(options, true);
  EXPECT_NEAR(share_from(parents, 90, 100), 0.25, 0.02);
  EXPECT_EQ(share_from(parents, 30, 90), 0);
}

TEST(Mating, SneakersComeFromTheBottomWithTheirProbability) {
  MatingOptions options;
  options.sneakers = 0.2;
  options.sneaker_probability = 0.5;
  const Indices parents = all_parents(options);
  EXPECT_EQ(share_from(parents, 50, 80), 0);
  EXPECT_NEAR(share_from(parents, 80, 100), 10.0 / 60, 0.03);
}

TEST(Mating, TournamentsFavourTheBetterHalfOfThePool) {
  MatingOptions options;
  options.gene_pool = 1;
  options.tournament = 3;
  EXPECT_NEAR(share_from(all_parents(options), 0, 50), 7.0 / 8, 0.02);
}

TEST(Mating, LimitsOnMatesHold) {
  MatingOptions options;
  options.gene_pool = 0.1;
  options.sneaker_probability = 0;
  const auto count_pairs = [&](Kinship mates, uint32_t family_size) {
    options.mates = mates;
    const Indices parents = all_parents(options);
    size_t pairs = 0;
    for (size_t i = 0; i < parents.size(); i += 2) {
      pairs += parents[i] / family_size == parents[i + 1] / family_size;
    }
    return pairs;
  };
  EXPECT_GT(count_pairs(Kinship::kAny, 1), 0U);
  EXPECT_EQ(count_pairs(Kinship::kDistinct, 1), 0U);
  EXPECT_GT(count_pairs(Kinship::kDistinct, 2), 0U);
  EXPECT_EQ(count_pairs(Kinship::kUnrelated, 2), 0U);

  options.max_children = 18;  // Exactly enough for 90 children of 10 members.
  const std::vector<double> share = shares(all_parents(options), 10);
  EXPECT_THAT(share, testing::Each(DoubleNear(0.1, 1e-9)));
  options.max_children = 17;
  EXPECT_THAT(input_error([&] { options.check(100); }), HasSubstr("needs at least 18"));
}

}  // namespace
}  // namespace ratoon
