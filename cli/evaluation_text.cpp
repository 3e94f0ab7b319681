#include "evaluation_text.h"

#include <fmt/ranges.h>

#include <algorithm>

#include "command.h"
#include "ratoon/base/text.h"
#include "ratoon/data/table/table.h"

namespace ratoon {
namespace {

std::string value_text(const std::string& metric, double value) {
  const bool is_share = metric.find("accuracy") != std::string::npos ||
                        metric.starts_with("recall") || metric == "f1" ||
                        metric.ends_with("alarms") || metric.ends_with("rejected");
  return is_share ? fmt::format("{:.2f}%", 100 * value) : fmt::format("{:.5g}", value);
}

std::string metric_text(std::string metric, double value) {
  std::ranges::replace(metric, '_', ' ');
  return metric + ' ' + value_text(metric, value);
}

// Metrics are the entries that are not counts. The main one comes first.
std::vector<std::string> metric_texts(const Json& evaluation) {
  std::vector<std::string> texts;
  for (const auto& [key, entry] : evaluation.items()) {
    if (!entry.is_number_float()) continue;
    texts.push_back(metric_text(key, entry));
  }
  return texts;
}

std::string rejections_text(const Json& labels) {
  std::string text = labels.empty() ? "" : "\nexamples  rejected  label\n";
  for (const Json& entry : labels) {
    text += fmt::format(
        "{:>8}  {:>8}  {}{}\n", entry["examples"].dump(), value_text("rejected", entry["rejected"]),
        printable(entry["label"].get<std::string>()), entry["is_novel"] ? " (not trained on)" : "");
  }
  return text;
}

}  // namespace

std::string summary_text(const Json& evaluation) {
  std::string text = fmt::format("{} on {} examples", metric_texts(evaluation).front(),
                                 evaluation["examples"].dump());
  if (const size_t unanswered = evaluation.value("unanswered", 0U); unanswered > 0) {
    text += fmt::format(", {} of them {}", unanswered,
                        evaluation.contains("labels") ? "rejected" : "unanswered");
  }
  if (const size_t novel = evaluation.value("novel_examples", 0U); novel > 0) {
    text += fmt::format("; it rejects {} of {} novel ones",
                        value_text("rejected", evaluation["novel_rejected"]), novel);
  }
  if (const size_t seen = evaluation.value("trained_on", 0U); seen > 0) {
    text += fmt::format(", but about {} of them are training rows, which flatter it", seen);
  }
  return text + '\n';
}

std::string folds_text(const Json& folds) {
  const std::string metric = folds["metric"];
  return fmt::format("cross-validated {} (95% interval {} to {}) in {} folds of {}\n",
                     metric_text(metric, folds["mean"]), value_text(metric, folds["low"]),
                     value_text(metric, folds["high"]), folds["scores"].size(),
                     folds["by"].get<std::string>());
}

std::string details_text(const Json& evaluation) {
  const std::vector<std::string> metrics = metric_texts(evaluation);
  std::string text;
  if (metrics.size() > 1)
    text = fmt::format("{}\n", fmt::join(metrics.begin() + 1, metrics.end(), ", "));
  text += rejections_text(evaluation.value("labels", Json::array()));
  if (!evaluation.contains("classes")) return text;

  std::vector<std::string> labels;
  size_t cell = 1;
  for (const Json& entry : evaluation["classes"]) {
    cell = std::max({cell, labels.emplace_back(printable(entry["label"].get<std::string>())).size(),
                     entry["examples"].dump().size()});
  }
  const size_t margin = std::max(cell, std::string_view("class").size());
  text += fmt::format("\n{:>{}}  examples  precision   recall       f1\n", "class", margin);
  for (size_t i = 0; const Json& entry : evaluation["classes"]) {
    const auto percent = [&](const char* key) { return 100 * entry[key].get<double>(); };
    text += fmt::format("{:>{}}  {:>8}  {:8.2f}%  {:6.2f}%  {:6.2f}%\n", labels[i++], margin,
                        entry["examples"].dump(), percent("precision"), percent("recall"),
                        percent("f1"));
  }
  text += "\nconfusion: a row for each true class, a column for each predicted one\n";
  text += fmt::format("{:{}}  {:>{}}\n", "", margin, fmt::join(labels, " "), cell);
  for (size_t i = 0; const Json& row : evaluation["confusion"]) {
    text += fmt::format("{:>{}}  {:>{}}\n", labels[i++], margin,
                        fmt::join(row.get<std::vector<size_t>>(), " "), cell);
  }
  return text;
}

std::string exactness_text(const Json& exactness) {
  const size_t count = exactness["examples"], failures = exactness["failures"];
  const std::vector<size_t> lines = exactness["lines"];
  if (failures == 0) return fmt::format("all {} cases are right\n", count);
  return fmt::format("fails {} of {} cases, at line{} {}{}\n", failures, count,
                     failures > 1 ? "s" : "", fmt::join(lines, ", "),
                     failures > lines.size() ? " and more" : "");
}

void print_notes(const std::vector<std::string>& notes, const std::string& data_name) {
  for (const std::string& note : notes) say("ratoon: {}: {}\n", data_name, note);
}

void warn_of_unscored(const Json& evaluation, const std::string& data_name) {
  print_notes(evaluation.value("notes", std::vector<std::string>()), data_name);
  if (const size_t count = evaluation["unlabelled"]; count > 0) {
    say("ratoon: {}: {} examples are not scored, as their target is missing\n", data_name, count);
  }
  size_t total = 0;
  std::vector<std::string> labels;
  const Json unknown = evaluation.value("unknown_labels", Json::object());
  for (const auto& [label, count] : unknown.items()) {
    total += count.get<size_t>();
    labels.push_back(label);
  }
  if (total == 0) return;
  say("ratoon: {}: {} examples are not scored, as the model has never seen their labels: {}\n",
      data_name, total, list_text(labels));
}

}  // namespace ratoon
