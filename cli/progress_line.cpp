#include "progress_line.h"

#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>

namespace ratoon {
namespace {

constexpr Seconds kTerminalGap{0.1};
// In a log, lines come ever more rarely, between these gaps.
constexpr Seconds kShortestLogGap{1}, kLongestLogGap{60};

std::string duration_text(Seconds duration) {
  const double seconds = duration.count();
  if (seconds < 100) return fmt::format("{:.1f}s", seconds);
  return seconds < 6000 ? fmt::format("{:.1f}m", seconds / 60)
                        : fmt::format("{:.1f}h", seconds / 3600);
}

std::string rate_text(double rate) {
  if (rate < 1e3) return fmt::format("{:.0f}", rate);
  return rate < 1e6 ? fmt::format("{:.0f}k", rate / 1e3) : fmt::format("{:.2f}M", rate / 1e6);
}

}  // namespace

ProgressLine::ProgressLine(std::string unit, const Limits& limits, bool is_regression)
    : unit_(std::move(unit)),
      has_limit_(limits.any()),
      is_regression_(is_regression),
      on_terminal_(isatty(STDERR_FILENO) != 0),
      next_(on_terminal_ ? kTerminalGap : kShortestLogGap) {}

std::string ProgressLine::text(const Progress& progress) const {
  return fmt::format(
      "{:>6}  gen {}  {}  {} {}/s", duration_text(progress.elapsed), progress.generations,
      is_regression_ ? fmt::format("R2 {:.4f}", progress.best.accuracy)
                     : fmt::format("accuracy {:.2f}%", 100 * progress.best.accuracy),
      rate_text(static_cast<double>(progress.evaluations) / progress.elapsed.count()), unit_);
}

void ProgressLine::show(const std::string& line, bool is_last) const {
  if (!on_terminal_) {
    std::fprintf(stderr, "%s\n", line.c_str());
    return;
  }
  // A line that wraps could not be rewritten.
  winsize window{};
  const bool has_width = ioctl(STDERR_FILENO, TIOCGWINSZ, &window) == 0 && window.ws_col > 1;
  const int width = has_width && !is_last ? window.ws_col - 1 : static_cast<int>(line.size());
  std::fprintf(stderr, "\r%.*s\033[K%s", width, line.c_str(), is_last ? "\n" : "");
}

void ProgressLine::update(const Progress& progress) {
  if (progress.elapsed < next_) return;
  next_ = progress.elapsed +
          (on_terminal_ ? kTerminalGap
                        : std::clamp(progress.elapsed / 4, kShortestLogGap, kLongestLogGap));
  std::string line = text(progress);
  if (progress.remaining)
    line +=
        fmt::format("  {}{} left", has_limit_ ? "" : "about ", duration_text(*progress.remaining));
  show(line, false);
}

void ProgressLine::finish(const Progress& progress) { show(text(progress), true); }

}  // namespace ratoon
