#include "ratoon/learn/learner.h"

namespace ratoon {

Score regression_score(double squared_error, const Examples& examples, TargetUnits units) {
  const double variance = variance_of(examples.targets) / (units.spread * units.spread);
  const double loss = variance > 0 ? squared_error / variance : squared_error;
  return {loss, 1 - loss};
}

}  // namespace ratoon
