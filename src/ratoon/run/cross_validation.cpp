#include "ratoon/run/cross_validation.h"

#include <cmath>
#include <numeric>

#include "ratoon/model/evaluation.h"

namespace ratoon {
namespace {

// The 97.5% quantile of Student's t, from 3 degrees of freedom by its Cornish-Fisher expansion.
double student_quantile(double freedom) {
  if (freedom < 3) return freedom < 2 ? 12.706 : 4.303;
  return 1.96 + (2.3723 + (2.8225 + (2.5558 + 1.5895 / freedom) / freedom) / freedom) / freedom;
}

std::string served_metric(const TrainOptions& options) {
  constexpr const char* kKeys[] = {"accuracy", "balanced_accuracy",   "f1",
                                   "auc",      "recall_at_precision", "cost"};
  return options.regress ? "r2" : kKeys[static_cast<size_t>(options.objective.metric)];
}

}  // namespace

// Folds share most of their training rows, so the variance is widened as by Nadeau and Bengio.
double interval_of_folds(std::span<const double> scores) {
  const auto count = static_cast<double>(scores.size());
  const double variance = variance_of(scores) * count / (count - 1);
  return student_quantile(count - 1) * std::sqrt(variance * (1 / count + 1 / (count - 1)));
}

std::optional<nlohmann::ordered_json> CrossValidation::run(
    const TrainOptions& options, Workers& workers, const Hooks& hooks,
    const std::function<void(size_t, double)>& show) const {
  const std::string metric = served_metric(options);
  std::vector<double> scores;
  std::vector<size_t> sizes;
  for (const Partition::Fold& fold : partition.folds) {
    const std::string name =
        fmt::format("fold {} of {}", scores.size() + 1, partition.folds.size());
    TrainOptions own = options;
    own.set_aside = fold.set_aside;
    own.reject.reset();  // Only the classifier is scored.
    const Trained trained = naming_faults(name, [&] {
      return train(make_task(data, validation, own, workers), own, workers, hooks);
    });
    if (trained.ending == Ending::kInterrupted) return std::nullopt;
    Examples tested = fold.tested;
    attach_inputs(tested, inputs_of(trained.model.schema, data, workers));
    const nlohmann::ordered_json evaluation = evaluate(trained.model, {tested}, workers);
    if (!evaluation.contains(metric))
      throw InputError("{}: {} has no {}, as its answers are all alike; give fewer --folds",
                       data.name, name, metric);
    scores.push_back(evaluation[metric]);
    sizes.push_back(tested.size());
    show(scores.size(), scores.back());
  }
  const double mean =
      std::accumulate(scores.begin(), scores.end(), 0.0) / static_cast<double>(scores.size());
  const double reach = interval_of_folds(scores);
  return nlohmann::ordered_json{{"by", partition.units},
                                {"metric", metric},
                                {"mean", mean},
                                {"low", std::max(mean - reach, options.regress ? -HUGE_VAL : 0)},
                                {"high", std::min(mean + reach, metric == "cost" ? HUGE_VAL : 1)},
                                {"scores", scores},
                                {"examples", sizes}};
}

}  // namespace ratoon
