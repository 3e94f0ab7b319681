#pragma once

#include "ratoon/run/loop.h"

namespace ratoon {

// Shows a run's progress on standard error: one line that is rewritten on a terminal, and a plain
// line now and then elsewhere.
class ProgressLine {
 public:
  // `unit` is what the learner evaluates, in the plural.
  ProgressLine(std::string unit, const Limits& limits, bool is_regression);

  void update(const Progress& progress);
  void finish(const Progress& progress);

 private:
  std::string text(const Progress& progress) const;
  void show(const std::string& line, bool is_last) const;

  std::string unit_;
  bool has_limit_;
  bool is_regression_;
  bool on_terminal_;
  Seconds next_;
};

}  // namespace ratoon
