#pragma once

#include "ratoon/base/parallel.h"
#include "ratoon/data/dataset.h"
#include "ratoon/machine/lane_executor.h"
#include "ratoon/search/brood_ga.h"

namespace ratoon {

// Examples on which many programs are scored.
class ProgramEvaluator {
 public:
  ProgramEvaluator(Examples examples, size_t class_count);

  struct Errors {
    ErrorTable table;  // 1 for a wrong answer. A program that fails to give one is dead.
    size_t programs_run;
  };

  // Programs with the same live code run only once, and so does a voting strand that several of
  // them share. With `forgiving`, no answer is just a wrong one.
  Errors evaluate(std::span<const Bytes> programs, Workers& workers, bool forgiving = false) const;

 private:
  using Workspace = LaneExecutor::Workspace;

  struct Votes {
    std::vector<uint32_t> tallies;  // A row of examples for each tally. They wrap around.
    bool hit_budget = false;

    void add(const Votes& other);
  };

  // Calls receive(example, output) until that returns false.
  template <class Receive>
  void run(ByteView bytecode, const Votes& earlier, Workspace& workspace, Receive receive) const;
  Votes count_votes(ByteView strand, Workspace& workspace) const;

  Examples examples_;
  size_t class_count_;
  LaneBlocks blocks_;
};

}  // namespace ratoon
