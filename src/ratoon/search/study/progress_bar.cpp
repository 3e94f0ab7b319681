#include "ratoon/search/study/progress_bar.h"

#include <algorithm>

namespace ratoon {
namespace {

std::string clock_text(double seconds) {
  const auto whole = static_cast<size_t>(std::min(seconds, 1e9));
  return fmt::format("{}:{:02}:{:02}", whole / 3600, whole / 60 % 60, whole % 60);
}

std::string standing_text(Study& study, double sign) {
  const Appraisal result = study.result();
  if (result.grade.has_failed()) return "no value yet";
  if (!result.grade.is_feasible())
    return fmt::format("infeasible by {:.3g}", result.grade.violation);
  if (study.seeks_front()) return fmt::format("front of {}", study.front().size());
  return fmt::format("{} {:.6g}", study.is_noisy() ? "about" : "best", sign * result.grade.loss);
}

}  // namespace

std::string progress_bar(Study& study, size_t budget, size_t done, Seconds elapsed, double sign,
                         size_t columns) {
  constexpr size_t kBarWidth = 20;
  const size_t count = study.evaluations(), left = budget - std::min(count, budget);
  const auto filled =
      static_cast<size_t>(kBarWidth * (1 - 1.0 * left / std::max<size_t>(budget, 1)));
  std::string line = fmt::format("[{:<{}}] {}/{}  {}", std::string(filled, '#'), kBarWidth, count,
                                 budget, standing_text(study, sign));
  if (study.failures() > 0) line += fmt::format("  {} failed", study.failures());
  line += "  " + clock_text(elapsed.count());
  if (left > 0 && done > 0)
    line += fmt::format(", {} left", clock_text(elapsed.count() * left / done));
  return line.substr(0, columns - 1);
}

}  // namespace ratoon
