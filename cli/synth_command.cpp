#include "evaluation_text.h"
#include "ratoon/run/run_folder.h"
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
    job_.declare(options);
    options.add("test", test_,
                "Cases on which the saved program is scored. They have no effect on it.");
    declare_threads(threads_);
    declare_json(json_);
    settings_.declare(options);
  }

  ExitStatus run() override {
    outlive_listeners();
    check_run_outputs(required_output(job_.output), std::array{cases_, test_});
    const Cases cases = read_cases({cases_, {}}, {}, {});
    const auto test =
        test_.empty() ? std::nullopt : std::optional(read_cases({test_, {}}, cases.signature, {}));
    say("seeking {} from {} cases\n", describe(cases.signature), cases.all.size());

    Workers workers(threads_);
    RunWatcher watcher(job_, "executions", settings_.settled_limits());
    const JobResult result = run_synthesis(job_, cases, test, settings_, workers).first;
    const ExitStatus status = watcher.finish(result);
    const Json& scores = result.summary;
    std::string text = "training: " + exactness_text(scores["training"]);
    if (scores.contains("test")) text += "test: " + exactness_text(scores["test"]);
    print(json_ ? scores.dump() + '\n' : text);
    if (json_ && scores["training"]["failures"] > 0) {
      say("ratoon: the saved program {}", exactness_text(scores["training"]));
    }
    return status;
  }

 private:
  Job job_;
  Path cases_, test_;
  std::optional<size_t> threads_;
  bool json_ = false;
  SynthOptions settings_;
};

}  // namespace

void add_synth_command(Commands& commands) { commands.push_back(std::make_unique<Synth>()); }

}  // namespace ratoon
