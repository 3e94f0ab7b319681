#pragma once

#include <functional>

#include "ratoon/base/state.h"
#include "ratoon/data/cases/cases.h"
#include "ratoon/learn/synthesis/distance.h"
#include "ratoon/machine/interpreter.h"

namespace ratoon {

// One output of the cases, for which one strand is sought.
//
// Only the strand's body evolves. The frame around it follows from the types: it puts the first
// integer and boolean inputs in registers, views the first string or list, and at the end emits the
// accumulator if the output is an integer or a boolean.
class Problem {
 public:
  // The cases must outlive it.
  Problem(const Cases& cases, size_t output);

  const Cases& cases() const { return cases_; }
  ValueType type() const { return cases_.signature.outputs[output_]; }
  ByteView expected(size_t index) const { return cases_.all[index].outputs[output_]; }
  size_t size() const { return cases_.all.size(); }
  size_t most_steps(size_t index) const { return budgets_[index].steps; }
  // The registers from r0 up that hold inputs.
  size_t input_registers() const { return input_registers_; }

  void frame(ByteView body, Bytes& strand) const;

  // Nothing if the strand runs out of steps or memory.
  std::optional<Miss> attempt(const Program& strand, size_t index, Interpreter& interpreter) const;

 private:
  const Cases& cases_;
  size_t output_;
  size_t input_registers_ = 0;
  Bytes opening_, closing_;
  std::vector<ByteView> inputs_;  // Those of each case, in a row.
  std::vector<Budget> budgets_;
};

// How a body does on all the cases.
struct CaseErrors {
  size_t failures = 0;
  double edits = 0;

  auto operator<=>(const CaseErrors&) const = default;
  void transfer(State& state) { state(failures, edits); }
};

// Called from any thread every few milliseconds of work. By throwing, it cuts the work short.
using Pulse = std::function<void()>;

// Runs bodies on one problem, and counts the executions.
class CaseEvaluator {
 public:
  explicit CaseEvaluator(const Problem& problem, Pulse pulse = {})
      : problem_(problem), pulse_(std::move(pulse)) {}

  void load(ByteView body);
  std::optional<Miss> attempt(size_t index) {
    ++executions_;
    steps_since_pulse_ += problem_.most_steps(index);
    if (steps_since_pulse_ > kStepsPerPulse) beat();
    return problem_.attempt(program_, index, interpreter_);
  }
  // Gives up, with what it has counted, once there are more than `most_failures`.
  CaseErrors assess(ByteView body, size_t most_failures = SIZE_MAX);

  size_t executions() const { return executions_; }
  void transfer(State& state) { state(executions_); }

 private:
  static constexpr size_t kStepsPerPulse = 1'000'000;

  void beat() {
    steps_since_pulse_ = 0;
    if (pulse_) pulse_();
  }

  const Problem& problem_;
  Pulse pulse_;
  Bytes strand_;
  Program program_;
  Interpreter interpreter_;
  size_t executions_ = 0, steps_since_pulse_ = 0;
};

}  // namespace ratoon
