#include "function_answers.h"

#include <fmt/ranges.h>

#include <unistd.h>

#include "ratoon/base/text.h"
#include "ratoon/data/read/csv.h"

namespace ratoon {
namespace {

constexpr size_t kMostDoubtsSaid = 10;

std::vector<size_t> lines_to_label(const Cases& cases, std::span<const Function::Answer> answers) {
  std::vector<size_t> lines = worth_labelling(answers);
  for (size_t& line : lines) line = cases.all[line].line;
  return lines;
}

}  // namespace

std::string output_cell(std::string_view text, bool verbatim) {
  static const bool is_terminal = isatty(STDOUT_FILENO) != 0;
  return csv_cell(is_terminal ? printable(text) : text, verbatim);
}

std::string answers_csv(const Signature& signature, std::span<const Function::Answer> answers,
                        bool with_doubts, bool verbatim) {
  std::string csv = "prediction";
  for (size_t i = 1; i < signature.outputs.size(); ++i) csv += fmt::format(",prediction_{}", i + 1);
  if (with_doubts) csv += ",doubt";
  for (const Function::Answer& answer : answers) {
    for (size_t i = 0; i < signature.outputs.size(); ++i) {
      csv += i == 0 ? '\n' : ',';
      csv += output_cell(
          answer.outputs.empty() ? "" : value_text(answer.outputs[i], signature.outputs[i]),
          verbatim);
    }
    if (with_doubts) csv += ',' + (answer.doubt.empty() ? "" : output_cell(answer.doubt, false));
  }
  return csv + '\n';
}

Json doubts_json(const Cases& cases, std::span<const Function::Answer> answers) {
  Json doubts = Json::array();
  for (size_t i = 0; i < answers.size(); ++i) {
    if (!answers[i].doubt.empty())
      doubts.push_back({{"line", cases.all[i].line}, {"reason", answers[i].doubt}});
  }
  return {{"doubts", doubts}, {"label_next", lines_to_label(cases, answers)}};
}

ExitStatus say_doubts(const Path& name, const Cases& cases,
                      std::span<const Function::Answer> answers) {
  size_t doubted = 0, unanswered = 0;
  for (size_t i = 0; i < answers.size(); ++i) {
    if (answers[i].doubt.empty()) continue;
    const bool is_first_unanswered = answers[i].outputs.empty() && ++unanswered == 1;
    if (++doubted <= kMostDoubtsSaid || is_first_unanswered)
      say("ratoon: {}:{}: {}\n", name.string(), cases.all[i].line, answers[i].doubt);
  }
  if (doubted == 0) return kSuccess;
  const std::vector<size_t> lines = lines_to_label(cases, answers);
  say("ratoon: {} of {} answers are in doubt{}; label line{} {} next, and run synth again\n",
      doubted, answers.size(), doubted > kMostDoubtsSaid ? ", which predict --doubts lists" : "",
      lines.size() > 1 ? "s" : "", fmt::join(lines, ", "));
  return unanswered > 0 ? kFailure : kSuccess;
}

}  // namespace ratoon
