#include "function_text.h"
#include "ratoon/run/synthesize.h"
#include "run_watcher.h"

namespace ratoon {
namespace {

class Synth final : public Command {
 public:
  Synth()
      : Command("synth",
                "Evolve a program from input and output cases. Without a budget it may take 60 s.",
                "programs/dates.jsonl -o dates.model") {
    takes_recipe = true;
    arguments = {
        {"CASES",
         R"(A file with a line such as {"in": ["text", 3], "out": ["result"]} for each case.)",
         &cases_}};
    declare_model_output(output_);
    options.add("test", test_,
                "Cases on which the saved program is scored. They have no effect on it.");
    declare_threads(threads_);
    declare_json(json_);
    settings_.declare(options);
  }

  ExitStatus run() override {
    check_output(output_, std::array{cases_, test_});
    const Cases cases = read_cases(cases_);
    const auto test =
        test_.empty() ? std::nullopt : std::optional(read_cases(test_, cases.signature));
    fmt::print(stderr, "seeking {} from {} cases\n", describe(cases.signature), cases.all.size());

    Workers workers(threads_);
    RunWatcher watcher(output_, "executions", settings_.settled_limits());
    const auto [function, progress, ending] =
        synthesize(cases, settings_, workers, std::bind_front(&RunWatcher::observe, &watcher));
    watcher.save(serialize(function), progress, ending);

    const std::vector<size_t> failures = function.failures(cases, workers);
    Json result = search_json(progress, ending);
    result["training"] = exactness_json(cases, failures);
    std::string text = "training: " + exactness_text(cases, failures);
    if (test && ending != Ending::kInterrupted) {
      const std::vector<size_t> test_failures = function.failures(*test, workers);
      result["test"] = exactness_json(*test, test_failures);
      text += "test: " + exactness_text(*test, test_failures);
    }
    print(json_ ? result.dump() + '\n' : text);
    if (json_ && !failures.empty())
      fmt::print(stderr, "ratoon: the saved program {}", exactness_text(cases, failures));
    return exit_status(ending);
  }

 private:
  Path cases_, output_, test_;
  std::optional<size_t> threads_;
  bool json_ = false;
  SynthOptions settings_;
};

}  // namespace

void add_synth_command(Commands& commands) { commands.push_back(std::make_unique<Synth>()); }

}  // namespace ratoon
