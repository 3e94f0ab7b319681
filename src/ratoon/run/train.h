#pragma once

#include "ratoon/learn/network/network_learner.h"
#include "ratoon/learn/program/program_learner.h"
#include "ratoon/learn/whole/whole_learner.h"
#include "ratoon/run/loop.h"

namespace ratoon {

enum class Kind { kProgram, kNetwork };

enum class Evolve { kStrands, kWhole };

struct TrainOptions {
  Kind kind = Kind::kProgram;
  size_t seed = 0;
  std::optional<double> validation_share;
  std::vector<std::string> classes;
  std::optional<size_t> subset;
  bool balanced = false;
  Limits limits;
  Evolve evolve = Evolve::kStrands;
  ProgramOptions program;
  WholeOptions whole;
  size_t member_test = 0;
  NetworkOptions network;

  bool evolves_whole_programs() const { return kind == Kind::kProgram && evolve == Evolve::kWhole; }
  void declare(OptionTable& table);
};

// Splits off validation examples unless `validation` gives them. With none to spare, the training
// examples stand in. The task points into both data sets.
Task make_task(const Dataset& data, const Dataset* validation, const TrainOptions& options);

// The examples of test or validation data. Those of classes that the options leave out are dropped.
MatchedExamples match_to_task(const Task& task, const Dataset& data, const TrainOptions& options);

// Examples of `data` that are not in the task, on which the history scores each member.
Examples draw_member_test(const Task& task, const Dataset& data, const TrainOptions& options);

struct Trained {
  Model model;
  Progress progress;
  Ending ending;
};

Trained train(const Task& task, const TrainOptions& options, Workers& workers,
              const Observer& observe);

}  // namespace ratoon
