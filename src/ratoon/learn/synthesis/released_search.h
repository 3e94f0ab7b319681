#pragma once

#include "ratoon/base/state.h"
#include "ratoon/data/cases/cases.h"

namespace ratoon::synth {

// What lasts of a checkpoint of release 0.1, whose search evolved bytecode. Its best program stands
// until expressions do better. Its populations mean nothing to a search of expressions.
struct ReleasedSearch {
  Bytes bytecode;
  size_t executions = 0;

  static ReleasedSearch read(State& state, const Signature& signature, size_t islands);
  void transfer(State& state) { state(bytecode, executions); }
};

}  // namespace ratoon::synth
