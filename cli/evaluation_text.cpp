#include "evaluation_text.h"

#include <fmt/format.h>

#include <algorithm>

namespace ratoon {

Json evaluation_json(const Evaluation& evaluation) {
  const Confusion& confusion = evaluation.confusion;
  Json classes = Json::array(), matrix = Json::array();
  for (size_t i = 0; i < confusion.class_count(); ++i) {
    const ClassFigures figures = confusion.figures(i);
    classes.push_back({{"label", evaluation.classes[i]},
                       {"examples", figures.examples},
                       {"precision", figures.precision},
                       {"recall", figures.recall},
                       {"f1", figures.f1}});
    matrix.push_back(confusion.row(i));
  }
  return {{"examples", confusion.examples()},
          {"accuracy", confusion.accuracy()},
          {"balanced_accuracy", confusion.balanced_accuracy()},
          {"classes", classes},
          {"confusion", matrix},
          {"unanswered", confusion.unanswered()},
          {"unknown_labels", evaluation.unknown_labels}};
}

std::string accuracy_text(const Evaluation& evaluation) {
  const Confusion& confusion = evaluation.confusion;
  std::string text = fmt::format("accuracy {:.2f}% on {} examples", 100 * confusion.accuracy(),
                                 confusion.examples());
  if (confusion.unanswered() > 0)
    text += fmt::format(", {} of them unanswered", confusion.unanswered());
  return text + '\n';
}

std::string class_tables_text(const Evaluation& evaluation) {
  const Confusion& confusion = evaluation.confusion;
  size_t cell = 1;
  for (size_t i = 0; i < confusion.class_count(); ++i) {
    cell = std::max({cell, evaluation.classes[i].size(),
                     fmt::formatted_size("{}", confusion.figures(i).examples)});
  }
  const size_t margin = std::max(cell, std::string_view("class").size());

  std::string text =
      fmt::format("\n{:>{}}  examples  precision   recall       f1\n", "class", margin);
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

void warn_of_unknown_labels(const Evaluation& evaluation, const std::string& data_name) {
  constexpr size_t kMostNamed = 10;
  if (evaluation.unknown_labels.empty()) return;
  size_t total = 0;
  std::vector<std::string> named;
  for (const auto& [label, count] : evaluation.unknown_labels) {
    total += count;
    if (named.size() <= kMostNamed) named.push_back(named.size() < kMostNamed ? label : "...");
  }
  fmt::print(
      stderr,
      "ratoon: {}: {} examples are not scored, as the model has never seen their labels: {}\n",
      data_name, total, fmt::join(named, ", "));
}

}  // namespace ratoon
