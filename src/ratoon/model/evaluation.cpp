#include "ratoon/model/evaluation.h"

#include <cmath>
#include <nlohmann/json.hpp>
#include <numeric>

namespace ratoon {
namespace {

using Metrics = std::vector<std::pair<std::string, double>>;

Metrics regression_metrics(std::span<const double> values, std::span<const double> targets) {
  const auto count = static_cast<double>(targets.size());
  double squares = 0, distances = 0;
  for (size_t i = 0; i < targets.size(); ++i) {
    squares += (values[i] - targets[i]) * (values[i] - targets[i]);
    distances += std::abs(values[i] - targets[i]);
  }
  Metrics metrics = {{"rmse", std::sqrt(squares / count)}, {"mae", distances / count}};
  if (const double variance = variance_of(targets); variance > 0) {
    metrics.emplace_back("r2", 1 - squares / count / variance);
  }
  return metrics;
}

}  // namespace

double variance_of(std::span<const double> values) {
  const auto count = static_cast<double>(values.size());
  const double mean = std::accumulate(values.begin(), values.end(), 0.0) / count;
  double sum = 0;
  for (const double value : values) sum += (value - mean) * (value - mean);
  return sum / count;
}

Evaluation evaluate(const Model& model, const MatchedExamples& examples, Workers& workers) {
  const Examples& known = examples.known;
  const Objective& objective = model.objective;
  const size_t classes = model.schema.classes.size();
  const bool ranks =
      classes == 2 || objective.metric == Metric::kAuc || objective.metric == Metric::kRecall;
  const Answers answers =
      model.answer(known.inputs, ranks || classes == 0 ? Scores::kInclude : Scores::kOmit, workers);
  Evaluation result{known.size(),       {}, model.schema.classes, Confusion(0), examples.unknown,
                    examples.unlabelled};
  if (model.schema.is_regression()) {
    result.metrics = regression_metrics(model.values(answers), known.targets);
    return result;
  }
  const Confusion& confusion = result.confusion = {classes, known.labels, answers.picks};
  result.metrics = {{"accuracy", confusion.accuracy()},
                    {"balanced_accuracy", confusion.balanced_accuracy()},
                    {"f1", objective.f1(confusion)}};
  if (objective.metric == Metric::kCost)
    result.metrics.emplace_back("cost", objective.cost(confusion));
  if (!ranks) return result;
  const std::vector<double> truths = one_hot(known.labels, classes);
  if (const auto auc = objective.auc(answers.scores, truths, classes))
    result.metrics.emplace_back("auc", *auc);
  if (objective.metric == Metric::kRecall) {
    const Ranking ranking(answers.scores, truths, classes, objective.positive);
    result.metrics.emplace_back("recall_at_precision", ranking.recall_at(objective.precision));
  }
  return result;
}

void to_json(nlohmann::ordered_json& json, const Evaluation& evaluation) {
  json["examples"] = evaluation.examples;
  for (const auto& [name, value] : evaluation.metrics) json[name] = value;
  json["unlabelled"] = evaluation.unlabelled;
  const Confusion& confusion = evaluation.confusion;
  if (evaluation.classes.empty()) return;
  for (size_t i = 0; i < confusion.class_count(); ++i) {
    const auto [examples, precision, recall, f1] = confusion.figures(i);
    json["classes"].push_back({{"label", evaluation.classes[i]},
                               {"examples", static_cast<size_t>(examples)},
                               {"precision", precision},
                               {"recall", recall},
                               {"f1", f1}});
    json["confusion"].push_back(
        std::vector<size_t>(confusion.row(i).begin(), confusion.row(i).end()));
  }
  json["unanswered"] = static_cast<size_t>(confusion.unanswered());
  json["unknown_labels"] = evaluation.unknown_labels;
}

}  // namespace ratoon
