#include "run_watcher.h"

#include <atomic>
#include <csignal>

namespace ratoon {
namespace {

std::atomic<bool> interrupted = false;

std::string_view ending_text(Ending ending) {
  switch (ending) {
    case Ending::kLimit: return "budget";
    case Ending::kNoImprovement: return "no improvement";
    case Ending::kSolved: return "solved";
    case Ending::kInterrupted: break;
  }
  return "interrupted";
}

}  // namespace

RunWatcher::RunWatcher(Path output, std::string unit, const Limits& limits, bool is_regression)
    : output_(std::move(output)), line_(std::move(unit), limits, is_regression) {
  // The search then ends after the generation in hand, and its best is saved.
  for (const int signal : {SIGINT, SIGTERM}) std::signal(signal, [](int) { interrupted = true; });
}

std::optional<Path> RunWatcher::folder() const {
  return is_device_or_pipe(output_) ? std::nullopt : std::optional(run_folder(output_));
}

bool RunWatcher::observe(const Progress& progress, const Learner& learner) {
  // Only now is it sure that this run starts, and may replace an earlier one's history.
  if (progress.generations == 0 && folder()) history_.emplace(*folder());
  if (history_) history_->record(progress, learner);
  line_.update(progress);
  return !interrupted;
}

void RunWatcher::save(ByteView model, const Progress& progress, Ending ending) {
  write_file(output_, model);
  line_.finish(progress);
  fmt::print(stderr, "stopped ({}); saved {} ({} bytes)\n", ending_text(ending), output_.string(),
             model.size());
  if (progress.invalid_losses > 0) {
    fmt::print(stderr, "ratoon: {} of {} losses were NaN or infinite, and ranked last\n",
               progress.invalid_losses, progress.evaluations);
  }
  if (history_) history_->close();
}

Json search_json(const Progress& progress, Ending ending) {
  return {{"generations", progress.generations},
          {"evaluations", progress.evaluations},
          {"invalid_losses", progress.invalid_losses},
          {"seconds", progress.elapsed.count()},
          {"ranks", 1},
          {"stopped", ending_text(ending)}};
}

}  // namespace ratoon
