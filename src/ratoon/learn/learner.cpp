#include "ratoon/learn/learner.h"

#include <cmath>

namespace ratoon {

Score regression_score(double squared_error, const Examples& examples, TargetUnits units) {
  const double variance = variance_of(examples.targets) / (units.spread * units.spread);
  const double loss = variance > 0 ? squared_error / variance : squared_error;
  return {loss, 1 - loss};
}

double examples_per_loss(const Task& task) {
  const auto examples = static_cast<double>(task.training.size());
  if (task.schema.is_regression()) return examples;
  // With one more example of each of two classes, the entropy is never 0.
  std::array<double, kMaxClasses> counts{1, 1};
  for (const uint8_t label : task.validation.labels) ++counts[label];
  double entropy = 0;
  for (const double count : counts) {
    const double share = count / static_cast<double>(task.validation.size() + 2);
    if (count > 0) entropy -= share * std::log(share);
  }
  return examples / entropy;
}

}  // namespace ratoon
