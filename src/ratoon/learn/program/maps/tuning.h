#pragma once

// The tuning constants of the search for maps, each with its reason. They were set on validation
// examples, and by cross-validation within training sets.

#include "ratoon/base/options.h"

namespace ratoon::map_tuning {

// Up to this many training examples, selection among maps gains little for the time that it takes.
inline constexpr size_t kFewExamples = 10'000;
// A third of this many unselected maps lose half a point on signals, and more make a model large.
inline constexpr double kUnselectedSignalMaps = 10'000;
// Selected ones need far fewer for the same accuracy, and a picture's have nine readings each.
inline constexpr double kSelectedSignalMaps = 3000, kPictureMaps = 1200;
// Kept readings may take this many times the examples' own memory.
inline constexpr double kReadingsOverData = 2.5;

// The machine steps that one generation's new maps may take on all examples, and the readings times
// examples times scores that its weights may visit. Each is a fraction of a second, so a run can
// stop on time.
inline constexpr double kBirthSteps = 3e10, kSweepWork = 1e8;
// In a sweep each weight has one turn. More of them between births fit the maps that came first.
inline constexpr Bounds<size_t> kSweeps = {2, 10};
// Unselected maps gain nothing on held-out examples after this many sweeps.
inline constexpr size_t kSettlingSweeps = 50;
// Generations without a gain before a run of selected maps with no budget ends.
inline constexpr size_t kPatience = 20;
// Seconds on two cores with AVX2, of a step on one example or of a visit to one reading.
inline constexpr double kStepWork = 1.8e-11;

// Candidates for each birth. A few on many examples beat many on a few, since the gains are small.
// Within a size limit each map counts for more.
inline constexpr size_t kCandidates = 8, kTightCandidates = 32, kRaceExamples = 8192;
// Each race keeps one in this many, and the next has this many times the examples.
inline constexpr size_t kRaceFactor = 4;
// Of the candidates. More mutants make the maps too alike.
inline constexpr double kMutantShare = 0.4;
// Of a full program's maps in a generation. The weights recover from this much in a few sweeps.
inline constexpr double kDeathShare = 0.03, kTightDeathShare = 0.1;
// Generations in which a new map's weights grow, and it cannot die.
inline constexpr size_t kYouth = 4;

// The largest step of a weight moves a score by this share of a goal, over the root of the number
// of readings. Small steps spread the weight over many, which generalises far better than a few
// that take it all.
inline constexpr double kStep = 0.2;
// The price of a squared weight, in examples. It grows with the freedom to overfit, and keeps its
// share of the loss as the examples grow.
inline constexpr double kPricePerReading = 0.01, kPricePerExample = 0.01;
// This many examples give an accuracy to about three points, and fewer call for cross-validation.
inline constexpr size_t kEnoughValidated = 150;

// A pilot of this size is enough to rank the two kinds of reading, and adds little to a run.
inline constexpr size_t kPilotMaps = 1000, kPilotExamples = 3000, kPilotSweeps = 20;
// On a chip, planes may take this share of the spare flash and time, and maps get the rest. A
// plane counts as at least a tenth of that, so that one which is nearly free must still be of use.
inline constexpr double kPlaneShare = 0.3, kLeastPlaneShare = 0.1;
// Random maps by which planes are judged. A plane's best quarter counts, as selection keeps few.
inline constexpr size_t kPlaneTrialMaps = 2000;
inline constexpr Bounds<size_t> kMapsPerPlane = {4, 32};
// Limits must leave room for this many maps, or short voters make better use of them.
inline constexpr size_t kFewestMaps = 8;
// A sum of ranks follows a number only roughly, so there short voters have about half its error.
inline constexpr double kRegressionHandicap = 2;

// Cells in a new map. Longer bodies are nearly constant.
inline constexpr Bounds<int> kNewTerms = {2, 5};
// A threshold is at a quantile of its body's values from this range.
inline constexpr Bounds<double> kThresholdQuantiles = {0.3, 0.95};

// Most maps pool the whole signal, so that a pattern counts wherever it lies. A few read single
// samples, for a target that hangs on those. Up to a further share pool a stretch, which helps only
// where the examples are aligned in time, and costs a point or two where they are not.
inline constexpr double kPointShare = 0.04, kMostStretchShare = 0.26;
// They count as fully aligned once time explains this share of the variance of their differences.
inline constexpr double kFullAlignment = 0.3;
// The highest value, the count above a threshold and the excess over it each miss something.
inline constexpr double kHighestShare = 0.5, kCountShare = 0.5;
// Of maps whose cells all lie on one plane, which makes them filters of it.
inline constexpr double kOnePlaneShare = 0.3;
// A smooth plane needs only this many passes for each step of its scale.
inline constexpr int kPassesPerScale = 4;
// Where time is limited, a map's steps are up to this long: on a signal, and on a picture.
inline constexpr int kLongestSignalStep = 7, kLongestPictureStep = 3;
// A longer sweep takes longer steps, which bounds the time of a prediction.
inline constexpr int kMostSignalPasses = 2048;

// A picture's maps have this many cells each way. Four are no better, and two lose four points.
inline constexpr std::array kPictureGrid = {3, 3};
// In a sound, a pattern's frequency tells more than its time. On left-out speakers this gained five
// points.
inline constexpr std::array kSoundGrid = {6, 2};
// A cell is this many times as wide as their spacing, so that a pattern which moves a little
// changes the readings a little.
inline constexpr double kCellOverlap = 1.5;
// A map's cells lie in a square of this side. Wider ones are too unrelated.
inline constexpr int kPatchSide = 4;
// The root mean square about the middle that a plane's gain aims at, which clamps few of its bytes.
inline constexpr double kPlaneSpread = 36;

}  // namespace ratoon::map_tuning
