#pragma once

// The tuning constants of the search for voters, each with its reason. They were set on validation
// examples. Those of maps are in maps/tuning.h.

#include "ratoon/base/options.h"

namespace ratoon::tuning {

// A quantity that grows with the square root of the hill climbs that an ensemble has had. A short
// run then works on a small problem and a long run on a large one, without knowing its budget.
struct Growth {
  double first, per_root, most;

  constexpr size_t at(double root) const {
    return static_cast<size_t>(std::min(first + per_root * root, most));
  }
};
// Each voter then gets ever more climbs, though there are ever more voters.
inline constexpr Growth kVoters{64, 20, 1e9};
// Later gains are smaller, and need more pairs to show. The most still fits the last-level cache.
inline constexpr Growth kBatchBlocks{8, 0.5, 192};
// Enough climbs in a generation to repay the drawing of its batch.
inline constexpr Growth kClimbs{32, 1, 256};
// Climbs that do not see each other's results. More suit more threads, but clash more often.
inline constexpr Growth kParallelClimbs{8, 0.2, 64};
// Examples come into play about as fast as the voters could overfit them.
inline constexpr size_t kFirstExamples = 4096, kExamplesPerClimb = 16;
// New examples need the whole program run on them, so they wait until they add this much.
inline constexpr double kLeastExampleGrowth = 1.5;
// Up to this share of a generation's climbs go to living voters before any go to vacancies.
inline constexpr double kLivingShare = 2.0 / 3;
// Voters that new ones may copy from. A sample this large shows which operations do well.
inline constexpr size_t kDonors = 128;

// A price in squared margins over all close pairs. The more loss is left in a pair, the more a
// mutant can gain by luck, so the higher the price.
struct Price {
  double least, per_loss;

  constexpr double at(double mean_loss) const { return least + per_loss * mean_loss; }
};
inline constexpr Price kInstructionPrice{0.003, 0.12}, kSquaredWeightPrice{0.002, 0.01};
// A pass adds time but no freedom to overfit, so this many cost as much as one instruction.
inline constexpr double kPassesPerInstruction = 10;
// On fewer examples no voter could earn those prices, so there they shrink with the data.
inline constexpr double kExamplesForFullPrices = 1000;

// A size limit counts as reached at this share, since the last few bytes fit no voter.
inline constexpr double kFullShare = 0.985;
// Its price then rises slowly, so that few voters die at once, and falls faster once there is room.
inline constexpr double kPriceRise = 1.05, kPriceFall = 0.9, kLeastPrice = 1e-7;

// One hill climb. Readings cost far more than votes, so each new sensor gets several weights.
inline constexpr int kNewSensors = 30, kWeightsPerNewSensor = 6;
// Weights and sensor take turns. Longer climbs would fit the batch rather than the data.
inline constexpr int kRounds = 2, kSensorMutantsPerRound = 20;
inline constexpr double kWeightMutantsPerClass = 1.5;

// A rule about a few rows of a table must be able to decide them, so its votes count fourfold.
inline constexpr int kTableVoteShift = 2;
// Up to this many rows times classes, one search fits the noise, and four cost little.
inline constexpr size_t kSmallTable = 40'000;
// A signal this short may just as well be a table whose columns are alike.
inline constexpr size_t kLongestDoubtfulSignal = 256;

// Tables differ in whether they reward a few plain rules or many intricate ones.
struct TablePreset {
  double threshold_share;  // Of new instructions, besides those that all data gets.
  Bounds<int> new_length;
  double instruction_price, weight_price;  // Times the usual ones.
  size_t fewest_examples;                  // A rare rule shows only on many rows.
};
inline constexpr TablePreset kPlainRules{.threshold_share = 0.4,
                                         .new_length = {1, 3},
                                         .instruction_price = 8,
                                         .weight_price = 4,
                                         .fewest_examples = 32768};
// Long rules are cheap, so their weights are held small instead.
inline constexpr TablePreset kIntricateRules{.threshold_share = 0.5,
                                             .new_length = {3, 5},
                                             .instruction_price = 0.3,
                                             .weight_price = 16,
                                             .fewest_examples = 0};
// For a lineage that is alone, and so must serve both kinds.
inline constexpr TablePreset kMixedRules{.threshold_share = 0.05,
                                         .new_length = {2, 4},
                                         .instruction_price = 1,
                                         .weight_price = 16,
                                         .fewest_examples = 0};

// Generations without a gain, for each group of classes, before a run with no budget ends. On
// pictures, validation can stall by luck for over 100.
inline constexpr size_t kTablePatience = 40, kPatience = 300;
// Seconds on two cores with AVX2: of a climb's mutations, of a sensor's step on a block of the
// batch, and of a class's tallies on a block. They give the time of tables and pictures to within a
// third.
inline constexpr double kClimbWork = 2.5e-5, kStepWork = 2.25e-8, kTallyWork = 1.9e-6;
// On few validation rows the best so far keeps falling by luck, so their summed cross-entropy must
// fall by this much.
inline constexpr double kLeastSummedGain = 0.5;

}  // namespace ratoon::tuning
