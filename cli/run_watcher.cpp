#include "run_watcher.h"

#include <atomic>
#include <csignal>
#include <utility>

namespace ratoon {
namespace {

std::atomic<bool> interrupted = false;

}  // namespace

void catch_interruptions() {
  for (const int signal : {SIGINT, SIGTERM}) std::signal(signal, [](int) { interrupted = true; });
}

bool is_interrupted() { return interrupted; }

RunWatcher::RunWatcher(Job& job, std::string unit, const Limits& limits, bool is_regression)
    : output_(job.output), line_(std::move(unit), limits, is_regression) {
  catch_interruptions();
  job.is_stopping = is_interrupted;
  job.show = [this, is_first = true](const Progress& progress) mutable {
    if (std::exchange(is_first, false) && progress.generations > 0) {
      fmt::print(stderr, "resuming at generation {}\n", progress.generations);
    }
    line_.update(progress);
  };
}

ExitStatus RunWatcher::finish(const JobResult& result) {
  const Progress& progress = result.progress;
  line_.finish(progress);
  fmt::print(stderr, "stopped ({}); saved {} ({} bytes)\n", describe(result.ending),
             output_.string(), result.model_bytes);
  if (progress.invalid_losses > 0) {
    fmt::print(stderr, "ratoon: {} of {} losses were NaN or infinite, and ranked last\n",
               progress.invalid_losses, progress.evaluations);
  }
  if (!result.checkpoint_failure.empty()) {
    fmt::print(stderr, "ratoon: the last checkpoint was not saved: {}\n",
               result.checkpoint_failure);
  }
  if (result.ending != Ending::kInterrupted) return kSuccess;
  if (!is_device_or_pipe(output_))
    fmt::print(stderr, "to go on, run the same command with --resume\n");
  return kInterrupted;
}

}  // namespace ratoon
