#pragma once

#include "ratoon/base/parallel.h"
#include "ratoon/data/dataset.h"
#include "ratoon/machine/lockstep.h"
#include "ratoon/search/brood_ga.h"

namespace ratoon {

// Examples on which to score the offspring of random byte changes. Most of those are dead and no
// two are alike, so the analyses by which ProgramEvaluator shares work would cost more than they
// save. Each program runs as it stands.
class MutantEvaluator {
 public:
  MutantEvaluator(Examples examples, size_t class_count);

  // 1 for a wrong answer. A program that fails to give one, or hits its budget, is dead.
  ErrorTable evaluate(std::span<const Bytes> programs, Workers& workers) const;

 private:
  struct Workspace;

  // False if the program is dead.
  bool score(Workspace& workspace, std::span<float> errors) const;

  Examples examples_;
  size_t class_count_;
  std::vector<Lockstep::Rows> groups_;
};

}  // namespace ratoon
