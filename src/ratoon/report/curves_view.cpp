#include <cmath>
#include <utility>

#include "ratoon/report/model_views.h"

namespace ratoon {
namespace {

constexpr size_t kMostDots = 2000, kCalibrationBins = 10;
// A bin with fewer examples says nothing, and joins the next.
constexpr double kFewestInBin = 10;
// A curve has a point wherever it has moved this far.
constexpr double kCurveStep = 0.004;

Json predictions_view(const Answered& answered) {
  constexpr int kDigits = 7;
  const std::vector<double>& targets = answered.examples.targets;
  Json dots = Json::array();
  for (size_t i = 0; i < targets.size(); i += divide_rounding_up(targets.size(), kMostDots))
    dots.push_back({rounded(targets[i], kDigits), rounded(answered.values[i], kDigits)});
  return {{"predictions", std::move(dots)}};
}

void extend_curve(Json& curve, double x, double y, bool is_last) {
  if (curve.empty() || is_last ||
      std::hypot(x - curve.back()[0].get<double>(), y - curve.back()[1].get<double>()) > kCurveStep)
    curve.push_back({rounded(x), rounded(y)});
}

// For bins of the predicted probability: its mean, the true share with its interval, and the count.
Json calibration_view(const Answered& answered, size_t positive) {
  struct Bin {
    double count = 0, chances = 0, positives = 0;

    void add(const Bin& other) {
      *this = {count + other.count, chances + other.chances, positives + other.positives};
    }
  };
  std::array<Bin, kCalibrationBins> bins;
  for (size_t i = 0; i < answered.examples.size(); ++i) {
    const double chance = answered.values[2 * i + positive];
    if (std::isnan(chance)) continue;
    bins[std::min<size_t>(chance * kCalibrationBins, kCalibrationBins - 1)].add(
        {1, chance, answered.examples.labels[i] == positive ? 1.0 : 0.0});
  }
  for (size_t i = 0; i + 1 < bins.size(); ++i) {
    if (bins[i].count < kFewestInBin) bins[i + 1].add(std::exchange(bins[i], {}));
  }
  Json view = Json::array();
  for (const auto& [count, chances, positives] : bins) {
    if (count == 0) continue;
    const auto [low, high] = interval_of_share(positives / count, count);
    view.push_back(
        {rounded(chances / count), rounded(positives / count), rounded(low), rounded(high), count});
  }
  return view;
}

Json two_class_view(const Answered& answered, size_t positive) {
  const Bytes& labels = answered.examples.labels;
  const auto positives = static_cast<double>(std::ranges::count(labels, positive));
  const double negatives = static_cast<double>(labels.size()) - positives;
  if (positives == 0 || negatives == 0) return {};
  const Ranking ranking(answered.answers.scores, one_hot(labels, 2), 2, positive);
  Json roc = Json::array(), precision_recall = Json::array();
  double average_precision = 0, found = 0;
  for (const auto [hits, alarms] : ranking.curve()) {
    const bool is_last = hits + alarms == static_cast<double>(labels.size());
    extend_curve(roc, alarms / negatives, hits / positives, is_last);
    if (hits + alarms == 0) continue;
    extend_curve(precision_recall, hits / positives, hits / (hits + alarms), is_last);
    average_precision += (hits - std::exchange(found, hits)) / positives * hits / (hits + alarms);
  }
  return {{"positive", positive},
          {"roc", std::move(roc)},
          {"precision_recall", std::move(precision_recall)},
          {"average_precision", rounded(average_precision)},
          {"calibration", calibration_view(answered, positive)}};
}

}  // namespace

Json curves_view(const Model& model, const Answered& answered) {
  if (model.schema.is_regression()) return predictions_view(answered);
  return model.schema.outputs() == 2 ? two_class_view(answered, model.objective.positive) : Json();
}

}  // namespace ratoon
