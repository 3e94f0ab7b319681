#include <set>

#include "ratoon/learn/program/rules/points_climb.h"
#include "ratoon/learn/program/rules/scorecard_search.h"
#include "ratoon/machine/bounds.h"
#include "ratoon/run/train.h"
#include "support/support.h"

namespace ratoon {
namespace {

constexpr size_t kCardWidth = 9;

// Two rules make the labels, of which one in `noise` is then drawn at random.
Dataset ruled_rows(size_t count, size_t classes, size_t noise, uint64_t seed) {
  Random random(seed, "ruled rows");
  const Bytes bytes = random_bytes(kCardWidth * count, random);
  Bytes labels;
  for (size_t row = 0; row < bytes.size(); row += kCardWidth) {
    const size_t label = bytes[row + 1] > 100 && bytes[row + 7] < 150 ? 1
                         : bytes[row + 4] > 200                       ? classes - 1
                                                                      : 0;
    labels.push_back(random.one_in(noise) ? random.below(classes) : label);
  }
  return byte_data({kCardWidth}, bytes, labels);
}

Model evolve_card(const Dataset& data, TrainOptions options, size_t threads = 2,
                  std::shared_ptr<const Model> start = {}) {
  options.limits.generations = options.limits.generations.value_or(8);
  Workers workers(threads);
  return train(make_task(data, nullptr, options, workers, std::move(start)), options, workers,
               {[](const Progress&, const Learner&) { return true; }})
      .model;
}

TrainOptions with_rules(size_t count) {
  TrainOptions options;
  options.program.max_rules = count;
  return options;
}

Scorecard card_of(const Model& model) {
  return Scorecard::parse(bytecode_of(model, ""), model.schema).value();
}

bool rule_holds(const PointRule& rule, const uint8_t* input) {
  return std::ranges::all_of(rule.conditions, [&](const ByteCondition& condition) {
    return input[condition.input] >= condition.lowest() &&
           input[condition.input] <= condition.highest();
  });
}

std::vector<int> points_for(const Scorecard& card, const uint8_t* input) {
  std::vector<int> points = card.base;
  for (const PointRule& rule : card.rules) {
    if (rule_holds(rule, input))
      std::ranges::transform(points, rule.points, points.begin(), std::plus());
  }
  return points;
}

Scorecard random_card(size_t classes, Random& random) {
  Scorecard card{std::vector<PointRule>(6), std::vector<int32_t>(classes)};
  for (int32_t& base : card.base) base = random.between(-90, 90) / static_cast<int>(classes);
  for (PointRule& rule : card.rules) {
    for (int left = random.between(1, 3); left > 0; --left) {
      rule.conditions.push_back({random.one_in(2) ? Op::kKeepAtLeast : Op::kKeepAtMost,
                                 static_cast<uint32_t>(random.below(kCardWidth)),
                                 static_cast<uint8_t>(random.bits())});
    }
    rule.points.resize(classes);
    rule.points[classes == 2 ? 1 : random.below(classes)] = random.between(1, 20);
  }
  return card;
}

TEST(Scorecard, ItsProgramAndItsLossAreThoseOfItsPoints) {
  on_every_simd_target([] {
    Workers workers(1);
    for (const size_t classes : {2, 3, 20}) {
      const Task task = make_task(ruled_rows(700, classes, 2, 1), nullptr, {}, workers);
      const Examples& examples = task.training;
      Random random(classes, "card");
      Scorecard card = random_card(classes, random);
      const RuleRows rows(examples, task.schema, SIZE_MAX);
      const RowGroups groups(rows, card);
      PointsClimb climb(rows, groups, card);
      const double before = climb.loss();
      climb.climb_all({}, random);
      EXPECT_LT(climb.loss(), before);

      const Answers answers = ProgramModel{card.genome(task.schema).program()}.answer(
          task.schema, examples.inputs, Scores::kInclude, workers);
      double loss = 0;
      for (size_t i = 0; i < examples.size(); ++i) {
        const std::vector<int> points = points_for(card, examples.inputs[i]);
        double odds = 0;
        for (size_t c = 0; c < classes; ++c) {
          odds += std::exp((points[c] - points[examples.labels[i]]) * rows.score_per_point);
          ASSERT_EQ(answers.scores[i * classes + c] * kTallyPerScore, 255 * points[c]);
        }
        loss += std::log(odds);
      }
      EXPECT_NEAR(climb.loss(), loss, 1e-4 * loss);

      const Buffer<int16_t> threes(rows.padded_size(), 3);
      for (const PointRule& rule : card.rules) {
        const Cover cover = rows.sum(rule.conditions, threes);
        EXPECT_EQ(cover.sum, 3 * cover.rows);
        EXPECT_EQ(cover.rows, std::ranges::count_if(examples.inputs, [&](const uint8_t* input) {
                    return rule_holds(rule, input);
                  }));
      }
    }
  });
}

TEST(Scorecard, FindsTheRulesThatMadeTheLabels) {
  for (const size_t classes : {2, 5}) {
    const Scorecard card = card_of(evolve_card(ruled_rows(2000, classes, 10, 1), with_rules(3)));
    EXPECT_LE(card.rules.size(), 3);
    const Dataset clean = ruled_rows(1000, classes, 1'000'000, 2);
    size_t right = 0;
    for (size_t row = 0; row < clean.size(); ++row) {
      const std::vector<int> points = points_for(card, &bytes_in(clean)[row * kCardWidth]);
      right += std::ranges::max_element(points) - points.begin() == clean.target->number(row);
    }
    EXPECT_GT(right, 975) << classes;
  }
}

TEST(Scorecard, NoRuleIsAboutAFewRowsHoweverMuchTheyWeigh) {
  for (const auto& [count, fewest] : {std::pair{50, 3}, {400, 10}}) {
    const Dataset data = ruled_rows(count, 2, 8, 3);
    TrainOptions options = with_rules(40);
    options.validation_share = 0;
    options.objective.class_weights = {"1", "4"};
    const Scorecard card = card_of(evolve_card(data, options));
    for (const PointRule& rule : card.rules) {
      int rows = 0;
      for (int row = 0; row < count; ++row)
        rows += rule_holds(rule, &bytes_in(data)[row * kCardWidth]);
      EXPECT_GE(std::min(rows, count - rows), fewest);
      EXPECT_LE(rule.conditions.size(), 3);
    }
  }
}

TEST(Scorecard, AStrongRuleIsNotSplitIntoSeveral) {
  for (const size_t classes : {2, 3}) {
    const Dataset data = ruled_rows(300, classes, 1'000'000, classes);
    const Scorecard card = card_of(evolve_card(data, with_rules(20)));
    EXPECT_LE(card.rules.size(), 6);
    std::set<std::vector<bool>> partings;
    for (const PointRule& rule : card.rules) {
      std::vector<bool> parting;
      parting.reserve(data.size());
      for (size_t row = 0; row < data.size(); ++row) {
        parting.push_back(rule_holds(rule, &bytes_in(data)[row * kCardWidth]) ==
                          rule_holds(rule, bytes_in(data).data()));
      }
      EXPECT_TRUE(partings.insert(parting).second);
    }
  }
}

TEST(Scorecard, KeepsEveryLimitWithAnyThreads) {
  const Dataset data = ruled_rows(1500, 4, 3, 1);
  for (const size_t bytes : {40, 70, 120}) {
    TrainOptions options = with_rules(20);
    options.program.max_bytes = bytes;
    options.program.max_steps = 50;
    const Bytes bytecode = bytecode_of(evolve_card(data, options), "");
    EXPECT_LE(bytecode.size(), bytes);
    EXPECT_LE(most_steps(bytecode, kCardWidth), 50);
    EXPECT_EQ(bytecode, bytecode_of(evolve_card(data, options, 1), ""));
  }
}

TEST(Scorecard, GoesOnFromAScorecardAndFromNothingElse) {
  const Dataset data = ruled_rows(1500, 3, 5, 1);
  const auto first = std::make_shared<Model>(evolve_card(data, with_rules(2)));
  TrainOptions options = with_rules(5);
  options.limits.generations = 0;
  EXPECT_EQ(bytecode_of(evolve_card(data, options, 1, first), ""), bytecode_of(*first, ""));
  EXPECT_THAT(input_error([&] { evolve_card(data, with_rules(1), 1, first); }),
              HasSubstr("max-rules is 1, but the model to start from has 2"));
  const auto voters = std::make_shared<Model>(evolve_card(data, {}));
  EXPECT_THAT(input_error([&] { evolve_card(data, options, 1, voters); }),
              HasSubstr("must be a scorecard"));
}

TEST(Scorecard, CopesWithTwoExamplesOfOneByte) {
  for (const uint8_t other : {0, 200}) {
    const Model model = evolve_card(byte_data({1}, {0, other}, {0, 1}), with_rules(3));
    EXPECT_EQ(Scorecard::parse(bytecode_of(model, ""), model.schema).has_value(), other != 0);
  }
}

}  // namespace
}  // namespace ratoon
