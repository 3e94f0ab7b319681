#include "run_watcher.h"

#include <atomic>
#include <csignal>
#include <utility>

namespace ratoon {
namespace {

std::atomic<bool> interrupted = false;

}  // namespace

void outlive_listeners() { std::signal(SIGPIPE, SIG_IGN); }

void catch_interruptions() {
  const auto note = [](int) { interrupted = true; };
  for (const int signal : {SIGINT, SIGTERM}) std::signal(signal, note);
  // Under nohup it is ignored, and must stay so.
  if (std::signal(SIGHUP, SIG_IGN) != SIG_IGN) std::signal(SIGHUP, note);
}

bool is_interrupted() { return interrupted; }

RunWatcher::RunWatcher(Job& job, std::string unit, const Limits& limits, bool is_regression)
    : output_(job.output), line_(std::move(unit), limits, is_regression) {
  catch_interruptions();
  job.is_stopping = is_interrupted;
  job.show = [this, is_first = true](const Progress& progress) mutable {
    if (std::exchange(is_first, false) && progress.generations > 0) {
      say("resuming at generation {}\n", progress.generations);
    }
    line_.update(progress);
  };
}

ExitStatus RunWatcher::finish(const JobResult& result) {
  const Progress& progress = result.progress;
  // A one-class model has no search.
  if (progress.generations > 0 || !result.summary.contains("reject")) line_.finish(progress);
  say("stopped ({}); saved {} ({} bytes)\n", describe(result.ending), output_.string(),
      result.model_bytes);
  for (const std::string& note : result.notes) say("{}\n", note);
  if (progress.invalid_losses > 0) {
    say("ratoon: {} of {} losses were NaN or infinite, and ranked last\n", progress.invalid_losses,
        progress.evaluations);
  }
  if (!result.checkpoint_failure.empty()) {
    say("ratoon: the last checkpoint was not saved: {}\n", result.checkpoint_failure);
  }
  if (result.ending != Ending::kInterrupted) return kSuccess;
  if (!is_device_or_pipe(output_)) say("to go on, run the same command with --resume\n");
  return kInterrupted;
}

}  // namespace ratoon
