#pragma once

// Evolves a classifier as one genome, as the article does. docs/whole-programs.md explains it.

#include "ratoon/learn/learner.h"
#include "ratoon/search/brood_ga.h"

namespace ratoon {

enum class Edits { kInstructions, kBytes };

struct WholeOptions {
  size_t population = 50;
  std::optional<size_t> batch;
  BroodOptions breeding;
  double crossover = 1;
  size_t mutations = 3;
  Edits edits = Edits::kInstructions;
  size_t genome_limit = 4096;

  void declare(OptionTable& table);
};

// Every founder is a copy of `start_from`. Without one, instruction edits start from
// programs/row_hash.rasm and byte changes from programs/row_checksum.rasm. Throws
// InputError if that program is dead. The task and the workers must outlive the learner.
std::unique_ptr<Learner> make_whole_learner(const Task& task, const WholeOptions& options,
                                            const Path& start_from, Workers& workers);

}  // namespace ratoon
