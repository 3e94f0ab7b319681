#pragma once

#include "ratoon/learn/network/network_learner.h"
#include "ratoon/learn/program/program_learner.h"
#include "ratoon/run/loop.h"

namespace ratoon {

enum class Kind { kProgram, kNetwork };

struct TrainOptions {
  Kind kind = Kind::kProgram;
  size_t seed = 0;
  std::optional<double> validation_share;
  std::optional<size_t> subset;
  Limits limits;
  ProgramOptions program;
  NetworkOptions network;

  void declare(OptionTable& table);
};

// Splits off validation examples unless `validation` gives them. With none to spare, the training
// examples stand in. The task points into both data sets.
Task make_task(const Dataset& data, const Dataset* validation, const TrainOptions& options);

struct Trained {
  Model model;
  Progress progress;
  Ending ending;
};

Trained train(const Task& task, const TrainOptions& options, Workers& workers,
              const Observer& observe);

}  // namespace ratoon
