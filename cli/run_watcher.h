#pragma once

#include "command.h"
#include "evaluation_text.h"
#include "progress_line.h"
#include "ratoon/run/history.h"

namespace ratoon {

// What every command that searches does around its search: progress, history, Ctrl-C and saving.
class RunWatcher {
 public:
  // `unit` is what the learner evaluates, in the plural.
  RunWatcher(Path output, std::string unit, const Limits& limits, bool is_regression = false);

  // Where the history goes, unless the model goes to a device or a pipe.
  std::optional<Path> folder() const;

  // An Observer.
  bool observe(const Progress& progress, const Learner& learner);
  void save(ByteView model, const Progress& progress, Ending ending);

 private:
  Path output_;
  ProgressLine line_;
  std::optional<History> history_;
};

// The keys that --json has for every search.
Json search_json(const Progress& progress, Ending ending);

inline ExitStatus exit_status(Ending ending) {
  return ending == Ending::kInterrupted ? kInterrupted : kSuccess;
}

}  // namespace ratoon
