#pragma once

#include "command.h"
#include "progress_line.h"
#include "ratoon/run/job.h"

namespace ratoon {

// From now on, a closed pipe makes a write fail, and does not end the process.
void outlive_listeners();
// From now on, Ctrl-C, SIGTERM and SIGHUP only make is_interrupted() true.
void catch_interruptions();
bool is_interrupted();

// What the user sees of a search: its progress, and how it ended.
class RunWatcher {
 public:
  // Becomes the job's observer. `unit` is what the learner evaluates, in the plural.
  RunWatcher(Job& job, std::string unit, const Limits& limits, bool is_regression = false);
  RunWatcher(const RunWatcher&) = delete;

  ExitStatus finish(const JobResult& result);

 private:
  Path output_;
  ProgressLine line_;
};

}  // namespace ratoon
