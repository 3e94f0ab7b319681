#include <sys/ioctl.h>

#include <fmt/ranges.h>
#include <unistd.h>

#include <set>

#include "ratoon/base/text.h"
#include "ratoon/report/tuning_report.h"
#include "ratoon/run/minimize/command_search.h"
#include "ratoon/search/study/progress_bar.h"
#include "run_watcher.h"

namespace ratoon {
namespace {

// A bar that is rewritten on a terminal. Elsewhere it is a line now and then.
class TuningProgress {
 public:
  explicit TuningProgress(CommandSearch& search)
      : search_(search), first_count_(search.study().evaluations()) {}

  void update() {
    constexpr Seconds kOnTerminal{0.1}, kInLog{30};
    if (elapsed() - shown_at_ >= (on_terminal_ ? kOnTerminal : kInLog)) show(!on_terminal_);
  }

  void show(bool ends_line) {
    winsize window{};
    const bool has_width = ioctl(STDERR_FILENO, TIOCGWINSZ, &window) == 0 && window.ws_col > 1;
    Study& study = search_.study();
    shown_at_ = elapsed();
    say("{}{}{}", eraser(),
        progress_bar(study, search_.budget(), study.evaluations() - first_count_, shown_at_,
                     search_.sign(), has_width ? window.ws_col : std::string::npos),
        ends_line ? "\n" : "");
  }

  // Each kind of failure is told once, and the log has them all.
  void note(const LoggedEvaluation& row, const std::string& complaint) {
    if (row.failure.empty() || !kinds_.insert(row.failure.substr(0, row.failure.find(':'))).second)
      return;
    say("{}evaluation {} failed: {}{}\n", eraser(), row.number, row.failure,
        complaint.empty() ? "" : "; it said " + shown(complaint));
  }

 private:
  Seconds elapsed() const { return std::chrono::steady_clock::now() - start_; }
  const char* eraser() const { return on_terminal_ ? "\r\033[K" : ""; }

  CommandSearch& search_;
  const size_t first_count_;
  const bool on_terminal_ = isatty(STDERR_FILENO) != 0;
  const std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  Seconds shown_at_{};
  std::set<std::string> kinds_;
};

std::string parameters_text(const nlohmann::ordered_json& parameters, const char* separator) {
  std::vector<std::string> items;
  for (const auto& [name, value] : parameters.items()) {
    items.push_back(name + " = " + printable(value.dump()));
  }
  return fmt::to_string(fmt::join(items, separator));
}

std::string tuning_result_text(const nlohmann::ordered_json& result) {
  std::string text;
  for (const auto& point : result.value("front", nlohmann::ordered_json::array())) {
    text += fmt::format("{:.6g}: {}\n", fmt::join(point["values"].get<std::vector<double>>(), " "),
                        parameters_text(point["parameters"], ", "));
  }
  if (!result.contains("parameters")) return text;
  const double error = result.value("standard_error", double{NAN});
  return fmt::format("{}value {}{}\n{}\n", result["feasible"].get<bool>() ? "" : "NOT FEASIBLE: ",
                     result["value"].get<double>(),
                     std::isnan(error) ? "" : fmt::format(" ± {:.2g}", error),
                     parameters_text(result["parameters"], "\n"));
}

class Minimize final : public Command {
 public:
  Minimize()
      : Command("minimize", "Find the parameters with which a command prints the lowest value.",
                "examples/minimize/space.toml -o tuned --evaluations 50 -- python3 "
                "examples/minimize/beam.py") {
    arguments = {
        {"SPACE", "A TOML file with a range or a list of choices for each parameter.", &space_},
        {"COMMAND",
         "After --, the command. A parameter replaces each {name} in it, or else follows it "
         "as --name=value. The last line that it prints is its value.",
         nullptr, &command_}};
    verbatim = &command_;
    options.add("output", run_.folder, "The folder for its log, result and report. Required.");
    options.add(
        "evaluations", run_.budget, {1, 1'000'000'000},
        "How often to run the command, in all. By default 100, or as before if it resumes.");
    options.add("jobs", run_.jobs, {1, 1024}, "How many runs go on at once.");
    options.add("time-limit", run_.time_limit,
                "For each run. One that takes longer is killed, and fails.");
    options.add("resume", run_.resumes, "Go on with the search that the folder has, if any.");
    options.add("target", run_.target, {-1e300, 1e300}, "Stop at a value that is as good as this.");
    options.add("maximize", tuning_.maximizes, "Seek the highest value.");
    options.add(
        "noisy", tuning_.is_noisy,
        "The value varies from run to run. The last tenth of the runs, up to 200, then estimate "
        "that of the recommended parameters.");
    options.add("objectives", tuning_.objectives, {1, kMostObjectives},
                "How many values the last line has. With several, the result is a front.");
    options.add("constraints", tuning_.constraints, {0, kMostCommandScores},
                "How many numbers follow those, each of which must be at most 0.");
    options.add("method", method_, {kMethods.begin(), kMethods.end()},
                "Auto is the surrogate for a small budget, and else cma, or pareto for a front.");
    options.add("seed", tuning_.seed, {0, std::numeric_limits<size_t>::max()}, "For the search.");
    declare_json(json_);
  }

  ExitStatus run() override {
    settle();
    CommandSearch search(tuning_, run_);
    if (const size_t count = search.study().evaluations(); count > 0) {
      say("resuming after {} evaluations\n", count);
    }
    outlive_listeners();
    catch_interruptions();
    TuningProgress progress(search);
    const nlohmann::ordered_json result =
        search.run({is_interrupted, [&] { progress.update(); },
                    std::bind_front(&TuningProgress::note, &progress)});
    progress.show(true);
    const Path page = run_.folder / kTuningReportFile;
    write_file(page, bytes_of(tuning_page(run_.folder)));
    say("stopped ({}); {} of {} evaluations failed; see {}\n", result["stopped"].get<std::string>(),
        search.study().failures(), search.study().evaluations(), page.string());
    print(json_ ? result.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace) + '\n'
                : tuning_result_text(result));
    if (!is_interrupted()) return result["feasible"].get<bool>() ? kSuccess : kFailure;
    say("to go on, run the same command with --resume\n");
    return kInterrupted;
  }

 private:
  enum class Method { kAuto, kSurrogate, kCma, kEs, kGa, kPareto };
  static constexpr std::array kMethods = {"auto", "surrogate", "cma", "es", "ga", "pareto"};

  void settle() {
    if (run_.folder.empty()) throw InputError("name the folder to write with -o");
    if (command_.empty()) throw InputError("give the command to run, after --");
    tuning_.method = kMethods[static_cast<size_t>(method_)];
    if (tuning_.objectives > 1 && (tuning_.is_noisy || run_.target)) {
      throw InputError("--noisy and --target are for one objective, not for a front");
    }
    tuning_.parameters = read_space_file(space_);
    tuning_.command.assign(command_.begin(), command_.end());
  }

  Path space_;
  std::vector<Path> command_;
  Tuning tuning_;
  TuningOptions run_;
  Method method_ = Method::kAuto;
  bool json_ = false;
};

}  // namespace

void add_minimize_command(Commands& commands) { commands.push_back(std::make_unique<Minimize>()); }

}  // namespace ratoon
