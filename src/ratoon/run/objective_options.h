#pragma once

#include "ratoon/base/options.h"
#include "ratoon/base/random.h"
#include "ratoon/learn/learner.h"

namespace ratoon {

// What a classifier is for, as the user says it.
struct ObjectiveOptions {
  Metric metric = Metric::kAccuracy;
  std::string positive;
  std::optional<double> precision;
  std::vector<std::string> costs, class_weights;

  void declare(OptionTable& table);
  // Sets the task's objective, and weighs its examples to suit.
  void apply(Task& task, Random& random) const;
};

}  // namespace ratoon
