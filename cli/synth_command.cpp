#include <unistd.h>

#include "function_answers.h"
#include "ratoon/base/text.h"
#include "ratoon/data/cases/case_table.h"
#include "ratoon/run/run_folder.h"
#include "run_watcher.h"

namespace ratoon {
namespace {

// A terminal gets no control characters but tabs and line ends.
std::string safe_to_show(std::string_view table) {
  if (isatty(STDOUT_FILENO) == 0) return std::string(table);
  std::string text;
  for (size_t start = 0, end = 0; start < table.size(); start = end + 1) {
    end = std::min(table.find_first_of("\t\r\n", start), table.size());
    text += printable(table.substr(start, end - start));
    if (!table.substr(end).starts_with("\r\n"))
      text += table.substr(end).starts_with('\t') ? '\t' : '\n';
  }
  return text;
}

class Synth final : public Command {
 public:
  Synth()
      : Command("synth",
                "Evolve a program from input and output cases. Without a budget it may take 60 s.",
                "programs/dates.jsonl -o dates.model") {
    takes_recipe = true;
    arguments = {
        {"CASES",
         "A CSV or TSV file with a partly filled target, which is printed with the rest filled in. "
         R"(Or a file with a line such as {"in": ["text", 3], "out": ["result"]} for each case.)",
         &cases_}};
    job_.declare(options);
    options.add("target", target_,
                "The column to fill, by name or by number from 1. By default the last, unless "
                "another is the partly filled one.");
    options.add("verbatim", verbatim_,
                "Put no apostrophe before filled text that a spreadsheet would run as a formula.");
    options.add("test", test_,
                "Cases on which the saved program is scored. They have no effect on it.");
    declare_threads(threads_);
    declare_json(json_);
    reading_.declare_layout(options);
    settings_.declare(options);
  }

  ExitStatus run() override {
    outlive_listeners();
    check_run_outputs(required_output(job_.output), std::array{cases_, test_});
    const CaseFile file(cases_, reading_);
    const Cases cases = read_cases(file, {}, reading_, target_);
    const Signature& signature = cases.signature;
    const auto test = test_.empty()
                          ? std::nullopt
                          : std::optional(read_cases({test_, reading_}, signature, reading_));
    say("seeking {} from {} cases\n",
        signature.columns.empty() ? describe(signature) : "the column " + shown(signature.target),
        cases.all.size());

    Workers workers(threads_);
    RunWatcher watcher(job_, "executions", settings_.settled_limits());
    auto [result, function] = run_synthesis(job_, cases, test, settings_, workers);
    ExitStatus status = watcher.finish(result);
    Json& outcome = result.summary;
    std::string verdict = "training: " + exactness_text(outcome["training"]);
    if (outcome.contains("test")) verdict += "test: " + exactness_text(outcome["test"]);
    if (!function.expressions.empty()) {
      outcome["program"] = function_source(function);
      if (!json_) say("{}", function_source(function));
    }
    if (!cases.unlabelled.empty() && status == kSuccess) {
      if (!json_) say("{}", verdict);
      status = fill(file, function, {signature, cases.unlabelled}, outcome, workers);
    } else if (!json_) {
      print(verdict);
    }
    if (json_) print(outcome.dump(-1, ' ', true, Json::error_handler_t::replace) + '\n');
    if (json_ && outcome["training"]["failures"] > 0) {
      say("ratoon: the saved program {}", exactness_text(outcome["training"]));
    }
    return status;
  }

 private:
  // Prints the table with its empty targets filled in, or adds them to the outcome.
  ExitStatus fill(const CaseFile& file, const Function& function, const Cases& rest, Json& outcome,
                  Workers& workers) const {
    const std::vector<Function::Answer> answers = function.apply(rest, workers);
    std::vector<std::string> cells(answers.size());
    for (size_t i = 0; i < answers.size(); ++i) {
      if (!answers[i].outputs.empty()) cells[i] = text_of(answers[i].outputs[0]);
      if (json_) outcome["filled"].push_back({{"line", rest.all[i].line}, {"text", cells[i]}});
    }
    if (json_) {
      outcome.update(doubts_json(rest, answers));
    } else {
      print(safe_to_show(CaseTable(file, reading_).filled(rest.signature, cells, verbatim_)));
    }
    return say_doubts(file.name, rest, answers);
  }

  Job job_;
  Path cases_, test_;
  std::optional<size_t> threads_;
  std::string target_;
  ReadOptions reading_;
  bool json_ = false, verbatim_ = false;
  SynthOptions settings_;
};

}  // namespace

void add_synth_command(Commands& commands) { commands.push_back(std::make_unique<Synth>()); }

}  // namespace ratoon
