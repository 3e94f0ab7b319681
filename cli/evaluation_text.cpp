#include "evaluation_text.h"

#include <fmt/format.h>

#include <algorithm>

namespace ratoon {
namespace {

std::string metric_text(const std::pair<std::string, double>& metric) {
  auto [name, value] = metric;
  std::ranges::replace(name, '_', ' ');
  const bool is_share = name.ends_with("accuracy") || name.starts_with("recall") || name == "f1";
  return is_share ? fmt::format("{} {:.2f}%", name, 100 * value)
                  : fmt::format("{} {:.5g}", name, value);
}

}  // namespace

std::string summary_text(const Evaluation& evaluation) {
  std::string text = fmt::format("{} on {} examples", metric_text(evaluation.metrics.front()),
                                 evaluation.examples);
  if (const double unanswered = evaluation.confusion.unanswered(); unanswered > 0) {
    text += fmt::format(", {} of them unanswered", unanswered);
  }
  return text + '\n';
}

std::string details_text(const Evaluation& evaluation) {
  std::vector<std::string> others;
  for (const auto& metric : std::span(evaluation.metrics).subspan(1))
    others.push_back(metric_text(metric));
  std::string text = fmt::format("{}\n", fmt::join(others, ", "));
  if (evaluation.classes.empty()) return text;

  const Confusion& confusion = evaluation.confusion;
  size_t cell = 1;
  for (size_t i = 0; i < confusion.class_count(); ++i) {
    cell = std::max({cell, evaluation.classes[i].size(),
                     fmt::formatted_size("{}", confusion.figures(i).examples)});
  }
  const size_t margin = std::max(cell, std::string_view("class").size());

  text += fmt::format("\n{:>{}}  examples  precision   recall       f1\n", "class", margin);
  for (size_t i = 0; i < confusion.class_count(); ++i) {
    const auto [examples, precision, recall, f1] = confusion.figures(i);
    text += fmt::format("{:>{}}  {:8}  {:8.2f}%  {:6.2f}%  {:6.2f}%\n", evaluation.classes[i],
                        margin, examples, 100 * precision, 100 * recall, 100 * f1);
  }
  text += "\nconfusion: a row for each true class, a column for each predicted one\n";
  text += fmt::format("{:{}}  {:>{}}\n", "", margin, fmt::join(evaluation.classes, " "), cell);
  for (size_t i = 0; i < confusion.class_count(); ++i) {
    text += fmt::format("{:>{}}  {:>{}}\n", evaluation.classes[i], margin,
                        fmt::join(confusion.row(i), " "), cell);
  }
  return text;
}

void warn_of_unscored(const Evaluation& evaluation, const std::string& data_name) {
  if (evaluation.unlabelled > 0) {
    fmt::print(stderr, "ratoon: {}: {} examples are not scored, as their target is missing\n",
               data_name, evaluation.unlabelled);
  }
  size_t total = 0;
  std::vector<std::string> labels;
  for (const auto& [label, count] : evaluation.unknown_labels) {
    total += count;
    labels.push_back(label);
  }
  if (total == 0) return;
  fmt::print(
      stderr,
      "ratoon: {}: {} examples are not scored, as the model has never seen their labels: {}\n",
      data_name, total, list_text(labels));
}

}  // namespace ratoon
