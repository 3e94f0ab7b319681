#pragma once

// From a user's data to what a learner works on.

#include "ratoon/data/encode/learn_encoding.h"
#include "ratoon/data/resample.h"
#include "ratoon/learn/learner.h"
#include "ratoon/run/objective_options.h"

namespace ratoon {

enum class SplitRule { kRandom, kOrder, kGroup };

struct TaskOptions {
  size_t seed = 0;
  bool regress = false;
  ColumnOptions columns;
  std::optional<double> validation_share;
  SplitRule split = SplitRule::kRandom;
  std::string split_by;
  std::vector<std::string> classes;
  std::optional<size_t> subset;
  bool balanced = false;
  Augmentation augmentation;
  ObjectiveOptions objective;

  // Begins its own groups. The seed is declared with the search.
  void declare(OptionTable& table);
};

// Gives separate validation data, with its target, once it is known how that must be read.
using ValidationSource = std::function<Dataset(const Schema&)>;

// `data` must have its target. Validation examples are split off unless a source gives them. With
// none to spare, the training examples stand in. A model to `start` from gives the schema.
Task make_task(const Dataset& data, const ValidationSource& validation, const TaskOptions& options,
               Workers& workers, std::shared_ptr<const Model> start = {});

// The examples of test or validation data. Those of classes that the options leave out are dropped.
MatchedExamples match_to_task(const Task& task, const Dataset& data, const TaskOptions& options,
                              Workers& workers);

// `count` examples of `data` that the task does not use, equally many of each class.
Examples draw_unused(const Task& task, const Dataset& data, size_t count, Workers& workers);

}  // namespace ratoon
