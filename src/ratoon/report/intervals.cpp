#include <cmath>
#include <numeric>

#include "ratoon/report/model_views.h"

namespace ratoon {
namespace {

using Interval = std::array<double, 2>;

constexpr double kNormalQuantile = 1.96;
// Fewer recordings or groups tell too little of how they differ.
constexpr size_t kFewestClusters = 5;

// 1 for a mistake and otherwise 0, or the squared error.
std::vector<double> errors_of(const Answered& answered) {
  const Examples& examples = answered.examples;
  std::vector<double> errors(examples.size());
  for (size_t i = 0; i < errors.size(); ++i) {
    errors[i] = examples.targets.empty() ? answered.answers.picks[i] != examples.labels[i]
                                         : std::pow(answered.values[i] - examples.targets[i], 2);
  }
  return errors;
}

struct Clustering {
  std::string_view units;
  size_t count = 0;
  double design_effect = 1;  // How many examples are worth one that is independent.
};

// Examples of one group, recording or stretch tend to be right or wrong together.
Clustering find_clustering(const Answered& answered, std::span<const double> errors) {
  const Dataset& data = answered.data;
  const double mean = std::reduce(errors.begin(), errors.end()) / errors.size();
  const auto by = [&](std::string_view units, auto key) -> std::optional<Clustering> {
    std::map<decltype(key(0)), double> sums;
    for (size_t i = 0; i < errors.size(); ++i)
      sums[key(answered.examples.rows[i])] += errors[i] - mean;
    if (sums.size() < kFewestClusters || sums.size() == errors.size()) return std::nullopt;
    double squares = 0;
    for (const auto& entry : sums) squares += entry.second * entry.second;
    const double effect =
        squares * sums.size() / (sums.size() - 1.0) / (variance_of(errors) * errors.size());
    // Without a mistake, nothing shows how they hang together, so each may count only once.
    return Clustering{units, sums.size(),
                      std::isfinite(effect) ? std::max(1.0, effect)
                                            : static_cast<double>(errors.size()) / sums.size()};
  };
  std::optional<Clustering> found;
  if (data.groups) {
    const Column groups = data.groups->as_text(data.size());
    found = by("groups", [&](size_t row) { return groups.code(row); });
  }
  if (!found && data.windowing)
    found = by("recordings", [&](size_t row) { return std::string_view(data.files[row]); });
  if (!found && !data.sequence.stretches.empty())
    found = by("stretches", [&](size_t row) { return data.sequence.stretches[row]; });
  return found.value_or(Clustering());
}

Interval around(double value, double variance, double highest) {
  const double reach = kNormalQuantile * std::sqrt(variance);
  return {std::max(0.0, value - reach), std::min(highest, value + reach)};
}

// The logarithm of a mean squared error is nearly normal. `spread` is the squared errors' variance
// over their squared mean.
void add_regression_intervals(const Json& scores, double spread, double count, Json& intervals) {
  const double factor = std::exp(kNormalQuantile * std::sqrt(spread / count)),
               rmse = scores["rmse"];
  intervals["rmse"] = {rmse / std::sqrt(factor), rmse * std::sqrt(factor)};
  if (!scores.contains("r2")) return;
  const double unexplained = 1 - scores["r2"].get<double>();
  intervals["r2"] = {1 - unexplained * factor, 1 - unexplained / factor};
}

// With the variance of Hanley and McNeil (1982), in the form of a share's, which stays below 1.
Interval auc_interval(double auc, double positives, double negatives) {
  const double pairs =
      1 + (positives - 1) * (1 - auc) / (2 - auc) + (negatives - 1) * auc / (1 + auc);
  return interval_of_share(auc, positives * negatives / pairs);
}

void add_class_intervals(const Json& scores, const Objective& objective, double effect,
                         Json& intervals) {
  const Json& classes = scores["classes"];
  const std::vector<std::vector<double>> confusion = scores["confusion"];
  const auto count_of = [&](size_t c) { return classes[c]["examples"].get<double>() / effect; };
  // The mean of the recalls varies as one share of the harmonic mean's size would.
  double present = 0, inverses = 0;
  for (size_t c = 0; c < classes.size(); ++c) {
    present += count_of(c) > 0;
    inverses += count_of(c) > 0 ? 1 / count_of(c) : 0;
  }
  intervals["balanced_accuracy"] =
      interval_of_share(scores["balanced_accuracy"], present * present / inverses);
  if (scores.contains("cost")) {
    const double count = scores["examples"], mean = scores["cost"];
    double squares = 0;
    for (size_t i = 0; i < objective.costs.size(); ++i)
      squares +=
          confusion[i / classes.size()][i % classes.size()] * std::pow(objective.costs[i], 2);
    intervals["cost"] =
        around(mean, std::max(0.0, squares / count - mean * mean) * effect / count, HUGE_VAL);
  }
  if (classes.size() != 2 || present < 2) return;
  const size_t positive = objective.positive;
  if (scores.contains("auc"))
    intervals["auc"] = auc_interval(scores["auc"], count_of(positive), count_of(1 - positive));
  // F1 rises with the share of hits among all that are or seem positive.
  const double f1 = scores["f1"];
  Interval ends = interval_of_share(
      f1 / (2 - f1), count_of(positive) + confusion[1 - positive][positive] / effect);
  for (double& end : ends) end = 2 * end / (1 + end);
  intervals["f1"] = ends;
}

}  // namespace

std::array<double, 2> interval_of_share(double share, double count) {
  const double prior = kNormalQuantile * kNormalQuantile / count;
  const double centre = (share + prior / 2) / (1 + prior);
  return around(centre, (share * (1 - share) + prior / 4) / count / std::pow(1 + prior, 2), 1);
}

Json with_intervals(Json evaluation, const Objective& objective, const Answered* answered) {
  double effect = 1, spread = 2;  // That of normal errors.
  if (answered != nullptr) {
    const std::vector<double> errors = errors_of(*answered);
    const Clustering clustering = find_clustering(*answered, errors);
    if (clustering.count > 0) evaluation["clusters"] = {clustering.count, clustering.units};
    effect = clustering.design_effect;
    const double mean = std::reduce(errors.begin(), errors.end()) / errors.size();
    if (mean > 0) spread = variance_of(errors) / (mean * mean);
  }
  const double count = evaluation.at("examples").get<double>() / effect;
  Json intervals = Json::object();
  for (const char* share : {"accuracy", "false_alarms", "rejected"}) {
    if (evaluation.contains(share)) intervals[share] = interval_of_share(evaluation[share], count);
  }
  if (evaluation.contains("novel_rejected")) {
    intervals["novel_rejected"] = interval_of_share(
        evaluation["novel_rejected"], evaluation["novel_examples"].get<double>() / effect);
  }
  if (evaluation.value("rmse", Json()).is_number())
    add_regression_intervals(evaluation, spread, count, intervals);
  if (evaluation.contains("confusion"))
    add_class_intervals(evaluation, objective, effect, intervals);
  evaluation["intervals"] = std::move(intervals);
  return evaluation;
}

}  // namespace ratoon
