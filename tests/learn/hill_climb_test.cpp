// The parts of one generation of the search for voters.

#include "ratoon/learn/program/hill_climb.h"
#include "ratoon/language/assembler.h"
#include "ratoon/learn/program/size_budget.h"
#include "ratoon/run/task.h"
#include "support/support.h"

namespace ratoon {
namespace {

// Three classes, each of which is high in one of the first three bytes.
class Generation : public testing::Test {
 protected:
  static constexpr size_t kWidth = 6, kExamples = 600;
  static constexpr ClassGroup kGroup{0, 3};

  Generation() {
    Random random(0, "three classes");
    Bytes bytes = random_bytes(kWidth * kExamples, random), labels;
    for (size_t i = 0; i < bytes.size(); ++i)
      bytes[i] = bytes[i] / 2 + (i % kWidth == i / kWidth % 3 ? 128 : 0);
    for (size_t i = 0; i < kExamples; ++i) labels.push_back(i % 3);
    TaskOptions options;
    options.validation_share = 0;
    task_ = make_task(byte_data({kWidth}, bytes, labels), nullptr, options, workers_);
  }

  // With the tallies that those voters give.
  Batch draw(ByteView voters, size_t most_blocks, std::vector<int64_t> biases = {0, 0, 0}) {
    CachedScores scores(task_.training, task_.schema, 0);
    scores.admit(scores.block_count(), voters, workers_);
    Batch batch(kWidth);
    Random random(0, "batch");
    batch.draw(scores, biases, kGroup, most_blocks, random, workers_);
    return batch;
  }

  Proposal climb(const Batch& batch, ByteView strand, double price, uint64_t seed = 0) {
    const Geometry geometry = table_geometry(task_.training);
    const Prices prices{.instruction = price,
                        .pass = 0,
                        .squared_weight = 0,
                        .byte = 0,
                        .step = 0,
                        .fewest_passes = 1};
    Random random(seed, "climb");
    Proposal proposal;
    HillClimb().run({batch, kGroup, prices, geometry, {}}, strand, random, proposal);
    return proposal;
  }

  Workers workers_{2};
  Task task_;
};

TEST_F(Generation, ABatchHasEveryClosePairOrAFairSampleOfThem) {
  const Batch all = draw({}, 99);
  EXPECT_EQ(all.close_pairs(), 2 * kExamples);
  EXPECT_EQ(all.coverage(), 1);
  EXPECT_EQ(all.mean_loss(), 1);
  const Batch sample = draw({}, 2);
  EXPECT_DOUBLE_EQ(sample.coverage(), 2.0 * kLanes / (2 * kExamples));
  for (size_t lane = 0; lane < kLanes; ++lane) {
    const uint8_t own = sample.classes(1).own[lane];
    ASSERT_NE(own, sample.classes(1).rival[lane]);
    ASSERT_GE(sample.inputs(1).bytes[own * kLanes + lane], 128);
  }
}

TEST_F(Generation, ABatchMeasuresViolationsInMargins) {
  // Class 0 leads both others by half a margin, so its pairs lack a half and theirs one and a half.
  const Batch batch = draw({}, 99, {kMargin * kTallyPointsPerUnit / 2, 0, 0});
  EXPECT_DOUBLE_EQ(batch.mean_loss(), (0.25 + 2 + 1) / 3);
}

TEST_F(Generation, ABatchAcceptsOnlyAChangeThatEarnsItsPrice) {
  Batch batch = draw({}, 1);
  const Buffer<int16_t> halved(kLanes, -kMargin / 2), worse(kLanes, 1);
  const double gain = 0.75 * kLanes * kMargin * kMargin;
  EXPECT_FALSE(batch.accept_if_better(worse, 0));
  EXPECT_FALSE(batch.accept_if_better(halved, gain));
  EXPECT_EQ(batch.mean_loss(), 1);
  EXPECT_TRUE(batch.accept_if_better(halved, gain - 1));
  EXPECT_EQ(batch.mean_loss(), 0.25);
}

TEST_F(Generation, AClimbFillsAVacancyWithAVoterThatDoesWhatItClaims) {
  for (uint64_t seed = 0; seed < 5; ++seed) {
    Batch batch = draw({}, 99);
    const Proposal proposal = climb(batch, {}, 1, seed);
    ASSERT_TRUE(proposal.is_change && !proposal.strand.empty());
    ASSERT_TRUE(batch.accept_if_better(proposal.violation_changes, proposal.price_change));
    EXPECT_LT(batch.mean_loss(), 0.99);
    const std::vector<int64_t> biases(proposal.bias_changes.begin(),
                                      proposal.bias_changes.begin() + 3);
    EXPECT_NEAR(draw(proposal.strand, 99, biases).mean_loss(), batch.mean_loss(), 1e-3);
  }
}

TEST_F(Generation, AVoterDiesIfItCannotEarnItsPrice) {
  const Bytes voter = assemble("load @0\nvote 40, -20, -20");
  const Batch batch = draw(voter, 99, {-4240, 2120, 2120});
  const Proposal dear = climb(batch, voter, 1e15);
  EXPECT_TRUE(dear.is_change && dear.strand.empty());
  EXPECT_FALSE(climb(batch, voter, 1).strand.empty());
}

TEST(SizeBudget, RefusesWhatWouldPassALimitAndRaisesItsPriceWhileFull) {
  Task task;
  task.schema = {{4}, {"a", "b"}};
  const Genome genome(task.schema, true);
  const Bytes voter = assemble("load @1\nvote 5"),
              slow = assemble("highest 50, 0\nnot\nend\nvote 5");
  ProgramOptions options;
  options.max_bytes = genome.largest_ending().size() + 2 * (voter.size() + 1);
  options.max_steps = 90;
  SizeBudget budget(task, options, genome);
  EXPECT_FALSE(budget.admits({}, slow));
  budget.record({}, voter);
  const double before = budget.byte_price();
  budget.adapt_prices();
  const double with_room = budget.byte_price();
  EXPECT_LT(with_room, before);
  ASSERT_TRUE(budget.admits({}, voter));
  budget.record({}, voter);
  EXPECT_FALSE(budget.admits({}, voter));
  EXPECT_TRUE(budget.admits(voter, voter));
  budget.adapt_prices();
  EXPECT_GT(budget.byte_price(), with_room);
}

}  // namespace
}  // namespace ratoon
