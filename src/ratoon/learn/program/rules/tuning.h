#pragma once

// The tuning constants of the search for scorecards, each with its reason. They were set on
// validation examples.

#include <cstddef>

namespace ratoon::rule_tuning {

// Up to this limit, a table gets a scorecard. Past it, short voters are more accurate, and few
// would read the rules.
inline constexpr size_t kMostBytes = 500;
// A rule with more conditions is hard to take in, and gained little.
inline constexpr size_t kMostConditions = 3;

// A rule holds on at least this many training rows, and fails on as many. A tiny table cannot spare
// them, and asks for one row in so many, but three if it can.
inline constexpr size_t kFewestRows = 10, kFewestRowsOneIn = 20, kFewestRowsOfTinyTable = 3;
// So few numbers gain nothing from more rows.
inline constexpr size_t kMostRows = 32768;

// Points are small whole numbers, and these steps cost no accuracy.
inline constexpr double kLogOddsPerPoint = 1.0 / 8;
// A regression's votes are multiplied by this, so that one rule can reach twice its spread.
inline constexpr int kRegressionFactor = 4;

// Prices, in nats over all rows. A condition must gain more than a row or two would give.
inline constexpr double kConditionPrice = 1.25;
// For each class that a rule gives points, so that it names few.
inline constexpr double kPointsPrice = 0.3;
// On squared log-odds. It keeps a rule that is never wrong from claiming certainty.
inline constexpr double kSquaredScorePrice = 2;
// Past this it rises only in a straight line, or a strong rule would gain by splitting into several
// that are nearly alike.
inline constexpr double kMostSquaredScore = 0.75;
// On fewer rows no rule could earn those prices, so there they shrink with the data.
inline constexpr double kRowsForFullPrices = 100;
// The squared error stands for nats once it is divided by its mean, but not by less than this.
inline constexpr double kLeastVariance = 1e-3;
// Where bytes are short, each costs this share of what a byte of the weakest rule earns.
inline constexpr double kBytePriceShare = 0.5;

// Searches that start apart end on different rules, and the best is better than one long search.
inline constexpr size_t kLineages = 4;
inline constexpr size_t kOffspringPerGeneration = 8;
// An offspring's conditions and points take turns this often.
inline constexpr int kRounds = 3;
// Mutants of its conditions in a round. A wide table needs more for each column to be tried.
inline constexpr size_t kLeastMutants = 60, kMutantsPerInput = 2, kMostMutants = 500;
// Random steps for each number of points in a sweep.
inline constexpr int kStepsPerSweep = 3;
// Rules that are compared when one must go. Any more would cost more than the offspring did.
inline constexpr size_t kRulesCompared = 12;
// Generations without a gain before a run with no budget ends.
inline constexpr size_t kPatience = 20;

// The survey of sizes follows every run on a table, so it must be brief.
inline constexpr size_t kSurveySizes[] = {1, 2, 3, 5, 7, 10, 15, 20, 30};
// It breeds this many offspring at each size, besides one for each new rule. More gained little.
inline constexpr size_t kSurveyOffspring = 4, kSurveyRows = 4096;

}  // namespace ratoon::rule_tuning
