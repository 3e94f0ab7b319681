#pragma once

#include <fstream>

#include "ratoon/run/loop.h"

namespace ratoon {

// The folder beside a model that holds what its run recorded.
Path run_folder(const Path& model);

// history.csv in a run folder, with a row for each generation.
class History {
 public:
  // Throws InputError if the file cannot be written.
  explicit History(const Path& folder);

  void record(const Progress& progress, const Learner& learner);
  // Throws if any row could not be written. Until then a full disk does not end the search.
  void close();

 private:
  Path path_;
  std::ofstream file_;
};

}  // namespace ratoon
