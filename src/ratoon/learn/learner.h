#pragma once

#include "ratoon/model/model.h"

namespace ratoon {

// What a learner works on. It never sees test data.
struct Task {
  Schema schema;
  Examples training;    // In random order.
  Examples validation;  // Never empty.
  uint64_t seed = 0;
};

// How a candidate does on the validation examples. The lowest loss is the one saved.
struct Score {
  double loss = 0;
  double accuracy = 0;
};

// One column of a run's history.
struct Figure {
  std::string_view name;
  double value;
};

// One program of a population.
struct Member {
  Bytes bytecode;
  double batch_accuracy;
};

// The generation loop drives every learner through this, and does the rest itself: budgets,
// stopping, keeping the best, progress and history. Results must not depend on the thread count.
class Learner {
 public:
  virtual ~Learner() = default;

  // Runs one generation. `spent` is the share of the budget that is used up, if there is a budget.
  virtual void step(std::optional<double> spent) = 0;

  // Picks the learner's present candidate and scores it. Also called before the first step.
  virtual Score validate() = 0;
  // The candidate that validate() has just scored.
  virtual Classifier candidate() const = 0;

  // How many mutants or individuals have been scored so far.
  virtual size_t evaluations() const = 0;
  // How many of them had a loss that was NaN or infinite.
  virtual size_t invalid_losses() const { return 0; }
  // The same names in the same order on every call.
  virtual std::vector<Figure> figures() const = 0;
  // A run without a budget waits at least this many generations for an improvement.
  virtual size_t patience() const = 0;
  // Whether nothing is left to gain, which ends any run.
  virtual bool is_solved() const { return false; }
  // Of a learner that evolves whole classifier programs.
  virtual std::vector<Member> members() const { return {}; }
};

}  // namespace ratoon
