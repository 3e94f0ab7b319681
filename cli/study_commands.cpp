// sweep and report.

#include "evaluation_text.h"
#include "ratoon/report/report.h"
#include "ratoon/run/sweep.h"
#include "run_watcher.h"

namespace ratoon {
namespace {

std::string interval_text(const Json& figures, const char* name) {
  if (!figures.contains(name)) return "";
  const double mean = figures[name][0], margin = figures[name][1];
  return fmt::format("{:.4g}", mean) + (std::isnan(margin) ? "" : fmt::format(" ± {:.2g}", margin));
}

std::string ranking_text(const Json& sweep) {
  constexpr std::string_view kRow = "{:>4}  {:<21}  {:<18}  {:<16}  {}\n";
  std::string text = fmt::format(kRow, "rank", "validation " + sweep["metric"].get<std::string>(),
                                 "test", "seconds", "cell");
  for (size_t rank = 0; const Json& cell : sweep["cells"]) {
    const Json& figures = cell["figures"];
    const size_t failed = cell["failures"].size();
    text += fmt::format(
        kRow, ++rank, interval_text(figures, "validation"), interval_text(figures, "test"),
        interval_text(figures, "seconds"),
        cell["name"].get<std::string>() + (failed > 0 ? fmt::format(" ({} failed)", failed) : ""));
  }
  return text;
}

class Sweep final : public Command {
 public:
  Sweep()
      : Command("sweep", "Train over a grid or a random sample of options, and rank the results.",
                "sweeps/elites.toml -o elites --data /usr/share/datasets/fashion-mnist") {
    takes_ranks = true;
    arguments = {{"SWEEP", "A TOML file that says what to vary.", &plan_}};
    options.add(
        "output", output_,
        "The folder for its runs and results. Required. Runs that it already has are kept.");
    options.add("data", data_, "The data to train on, in place of the file's.");
    declare_threads(threads_);
    declare_json(json_);
  }

  ExitStatus run() override {
    if (output_.empty()) throw InputError("name the folder to write with -o");
    const SweepPlan plan = read_sweep(plan_, data_);
    Workers workers(threads_, *ranks);
    outlive_listeners();
    catch_interruptions();
    const std::optional<Json> result = run_sweep(
        plan, output_, workers,
        {[] { return !is_interrupted(); }, [](const std::string& line) { say("{}\n", line); }});
    if (!result) {
      say("stopped (interrupted); to go on, run the same command\n");
      return kInterrupted;
    }
    if (!ranks->leads()) return kSuccess;
    const Json& sweep = *result;
    if (const Json& best = sweep["cells"][0]; best["models"].empty()) {
      throw InputError("every run failed; the first said: {}",
                       best["failures"][0].get<std::string>());
    }
    print(json_ ? sweep.dump(-1, ' ', false, Json::error_handler_t::replace) + '\n'
                : ranking_text(sweep));
    return kSuccess;
  }

 private:
  Path plan_, output_, data_;
  std::optional<size_t> threads_;
  bool json_ = false;
};

class Report final : public Command {
 public:
  Report()
      : Command("report", "Write one HTML page about a model and its run, or about a sweep.",
                "fashion.model -o fashion.html --data /usr/share/datasets/fashion-mnist") {
    arguments = {
        {"SUBJECT",
         "A model, a folder of models to compare, or the folder of a sweep or of minimize.",
         &subject_}};
    options.add("output", output_, "Where to write the page. Required.");
    options.add(
        "data", data_,
        "Labelled data, for curves, mistakes and evidence. Where it has two parts, the test part.");
    declare_threads(threads_);
    source_.declare(options);
  }

  ExitStatus run() override {
    check_output(required_output(output_), kReportOutput,
                 std::array{subject_, data_, source_.labels});
    Workers workers(threads_);
    const std::string page = report_page(subject_, data_, source_, workers);
    write_output(output_, kReportOutput, bytes_of(page));
    say("wrote {} bytes to {}\n", page.size(), output_.string());
    return kSuccess;
  }

 private:
  Path subject_, output_, data_;
  LabelledSource source_;
  std::optional<size_t> threads_;
};

}  // namespace

void add_study_commands(Commands& commands) {
  commands.push_back(std::make_unique<Sweep>());
  commands.push_back(std::make_unique<Report>());
}

}  // namespace ratoon
