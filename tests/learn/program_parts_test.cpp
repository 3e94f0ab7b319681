#include <cmath>

#include "ratoon/language/assembler.h"
#include "ratoon/language/disassembler.h"
#include "ratoon/learn/program/genome.h"
#include "ratoon/learn/program/margin.h"
#include "ratoon/learn/program/variation.h"
#include "ratoon/machine/interpreter.h"
#include "ratoon/model/program_model.h"
#include "support/support.h"

namespace ratoon {
namespace {

TEST(Margin, KernelsMatchPlainArithmetic) {
  on_every_simd_target([] {
    Random random(0, "margin");
    for (int trial = 0; trial < 60; ++trial) {
      ClassPairs classes{};
      classes.vote_shift = trial % (kMostVoteShift + 1);
      CentredWeights votes{{}, random.between(0, 255)};
      for (int8_t& weight : votes.weights)
        weight = static_cast<int8_t>(random.between(-kMaxWeight, kMaxWeight));
      Buffer<uint8_t> readings(kLanes);
      Buffer<int16_t> violations(kLanes), gains(kLanes), cast(kLanes), undone(kLanes);
      std::vector<int> expected(kLanes);
      int64_t loss = 0, sum = 0;
      for (size_t i = 0; i < kLanes; ++i) {
        const auto draw = [&](uint8_t& label) {
          label = random.one_in(9) ? kOutsideGroup : random.below(kMaxGroupClasses);
          return label == kOutsideGroup ? 0 : votes.weights[label];
        };
        const int own = draw(classes.own[i]), rival = draw(classes.rival[i]);
        sum += readings[i] = random.below(256);
        // The first trial has the highest loss that a block can have.
        violations[i] = static_cast<int16_t>(trial == 0 ? 9000 : random.between(-3000, 7000));
        const double points =
            (own - rival) * (readings[i] - votes.centre) * (1 << classes.vote_shift);
        gains[i] = static_cast<int16_t>(std::floor(points / kTallyPointsPerUnit + 0.5));
        expected[i] = violations[i] - gains[i];
        loss += pair_loss(expected[i]);
      }
      ASSERT_EQ(loss_after_votes(classes, readings.data(), votes, violations.data()), loss);
      ASSERT_EQ(sum_of_readings(readings.data()), sum);
      cast_votes(classes, readings.data(), votes, 1, violations.data(), cast.data());
      ASSERT_TRUE(std::ranges::equal(cast, expected));
      cast_votes(classes, readings.data(), votes, -1, cast.data(), undone.data());
      ASSERT_EQ(undone, violations);
      for (int16_t& gain : gains) gain = static_cast<int16_t>(-gain);
      ASSERT_EQ(loss_after_changes(violations, gains.data(), cast.data()), loss);
    }
  });
}

// Random blobs: each byte is the mean of a square of noise, `blur` wide, the same in every channel.
Geometry geometry_of_blobs(size_t rows, size_t columns, size_t channels, size_t blur) {
  Random random(0, "blobs");
  std::vector<Bytes> images(40);
  Examples examples{rows * columns * channels, {}, {}};
  for (Bytes& image : images) {
    const Bytes noise = random_bytes((rows + blur) * (columns + blur), random);
    for (size_t at = 0; at < rows * columns; ++at) {
      size_t sum = 0;
      for (size_t i = 0; i < blur * blur; ++i)
        sum += noise[(at / columns + i / blur) * (columns + blur) + at % columns + i % blur];
      for (size_t i = 0; i < channels; ++i) image.push_back(sum / (blur * blur));
    }
    examples.inputs.push_back(image.data());
  }
  return find_geometry(examples, random);
}

TEST(Geometry, FindsRowsAndSignalsFromTheBytesAlone) {
  using testing::UnorderedElementsAre;
  EXPECT_THAT(geometry_of_blobs(20, 37, 1, 3).axes, UnorderedElementsAre(1, 37));
  EXPECT_THAT(geometry_of_blobs(16, 16, 3, 3).axes,
              AllOf(testing::Contains(1), testing::Contains(48)));
  EXPECT_THAT(geometry_of_blobs(1, 500, 1, 4).axes, ElementsAre(1));
  EXPECT_THAT(geometry_of_blobs(20, 20, 1, 1).axes, ElementsAre());
  EXPECT_THAT(geometry_of_blobs(1, 1, 1, 1).axes, ElementsAre());
}

TEST(Individual, EveryMutantIsBytecodeThatMeansWhatTheLanesComputed) {
  Random random(0, "voters");
  const ClassGroup group{130, 13};
  const Bytes input = random_bytes(400, random);
  const ByteView view = input;
  LaneBlocks block(input.size(), 1);
  block.fill(0, std::array{input.data()});
  for (const Geometry& geometry : {Geometry{400, {1, 20}, 2, 4}, Geometry{400, {}, 1, 1}}) {
    std::vector<Sensor> donors;
    for (int lineage = 0; lineage < 20; ++lineage) {
      Variation variation(geometry, donors, random);
      Individual voter{variation.new_sensor()};
      for (int i = 0; i < 100; ++i) {
        variation.mutate(voter.sensor);
        i % 10 == 0 ? variation.scale(voter.weights) : variation.redraw(voter.weights, group.count);
        std::vector<Instruction> code;
        voter.sensor.write(code);
        LaneCode lanes;
        ASSERT_TRUE(lanes.compile(code));
        Buffer<uint8_t> readings(kLanes);
        lanes.run(block[0], readings.data());
        Tallies expected{};
        for (size_t c = 0; c < group.count; ++c)
          expected[group.first + c] = voter.weights[c] * readings[0];

        const Bytes strand = voter.encode(group);
        Interpreter interpreter;
        interpreter.run(Program(strand), {&view, 1}, Budget().share(2 * Genome::kMaxVoters));
        ASSERT_EQ(interpreter.tallies(), expected) << disassemble(strand);
        if (!voter.abstains()) {
          ASSERT_EQ(Individual::decode(strand, group).encode(group), strand);
        }
      }
      donors.push_back(voter.sensor);
    }
  }
}

Schema with_classes(size_t count) { return {{1}, std::vector<std::string>(count)}; }

TEST(Genome, FinalStrandPicksTheFirstHighestTally) {
  const auto winner = [](const std::vector<int64_t>& biases) {
    Genome genome(with_classes(biases.size()));
    genome.biases = biases;
    return class_in_output(Interpreter().run(Program(genome.program()), {}), kMaxClasses);
  };
  EXPECT_EQ(winner({0, 0}), 0);
  EXPECT_EQ(winner({-9, -3, -3}), 1);
  EXPECT_EQ(winner({900'000'000, 900'000'001}), 1);
  std::vector<int64_t> many(256, -1);
  many[255] = 0;
  EXPECT_EQ(winner(many), 255);
}

TEST(Genome, AVoterThatCentresItsReadingGoesOnEvolving) {
  const Bytes bytecode = assemble("highest 2, 1\nload @0\nend\nsub 40\nvote 3, -2");
  Genome genome(with_classes(2));
  genome.adopt(bytecode);
  EXPECT_EQ(genome.voter_count(), 1);
  EXPECT_THAT(genome.biases, ElementsAre(-120, 80));
}

TEST(Genome, AdoptsAUsersProgramWithoutChangingItsVotes) {
  const Bytes bytecode = assemble(R"(
    .strand reversed
      reverse
      copy
    .strand          ; kept as it is, for it binds
      bind reversed
      load @0
      vote 0, 5
    .strand          ; becomes a voter in each of two groups of classes
      lowest 3, 1
        adds @1
      end
      aim 8
      vote 1, 2, 3, 4
    .strand          ; becomes a bias
      load 1000
      vote -7
    .strand
      output
      say "old"
  )");
  Genome genome(with_classes(20));
  genome.adopt(bytecode);
  EXPECT_EQ(genome.voter_count(), 2);
  EXPECT_EQ(genome.biases[0], -7000);
  const ByteView input = bytes_of("\x09\x07\x05\x06\x02");
  Interpreter before, after;
  before.run(Program(bytecode), {&input, 1});
  EXPECT_EQ(class_in_output(after.run(Program(genome.program()), {&input, 1}), 20), 11);
  EXPECT_EQ(after.tallies(), before.tallies());
  EXPECT_THAT(
      input_error([] { Genome(with_classes(2)).adopt(assemble("output\nsay \"RT\"\nemit")); }),
      HasSubstr("nothing to continue from"));
}

}  // namespace
}  // namespace ratoon
