#pragma once

#include "ratoon/learn/whole/exam.h"
#include "ratoon/run/history.h"

namespace ratoon {

// members.csv in a run folder: each member's accuracy in each generation, on its batch and on test
// examples. The learner never sees those examples or their scores.
class MemberHistory {
 public:
  // `test` may be empty.
  MemberHistory(const Path& folder, const Examples& test, size_t class_count);

  void record(size_t generation, const Learner& learner, Workers& workers);
  void close() { file_.close(); }

 private:
  RunFile file_;
  std::optional<Exam> test_;
};

}  // namespace ratoon
