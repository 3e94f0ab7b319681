#include "ratoon/model/metrics.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace ratoon {
namespace {

double share(double part, double whole) { return whole > 0 ? part / whole : 0; }

}  // namespace

Confusion::Confusion(size_t class_count)
    : counts_(class_count, std::vector<double>(class_count)), examples_(class_count) {}

Confusion::Confusion(size_t class_count, ByteView labels, const Predictions& predictions)
    : Confusion(class_count) {
  for (size_t i = 0; i < labels.size(); ++i) add(labels[i], predictions[i], 1);
}

void Confusion::add(size_t actual, std::optional<uint8_t> pick, double amount) {
  examples_[actual] += amount;
  (pick ? counts_[actual][*pick] : unanswered_) += amount;
}

double Confusion::examples() const {
  return std::accumulate(examples_.begin(), examples_.end(), 0.0);
}

double Confusion::accuracy() const {
  double right = 0;
  for (size_t i = 0; i < class_count(); ++i) right += counts_[i][i];
  return share(right, examples());
}

double Confusion::balanced_accuracy() const {
  double recalls = 0, present = 0;
  for (size_t i = 0; i < class_count(); ++i) {
    recalls += share(counts_[i][i], examples_[i]);
    present += examples_[i] > 0;
  }
  return share(recalls, present);
}

ClassFigures Confusion::figures(size_t index) const {
  double predicted = 0;
  for (const auto& row : counts_) predicted += row[index];
  const double right = counts_[index][index], actual = examples_[index];
  return {actual, share(right, predicted), share(right, actual),
          share(2 * right, predicted + actual)};
}

Ranking::Ranking(std::span<const float> scores, std::span<const double> truths, size_t classes,
                 size_t positive) {
  std::vector<std::pair<float, double>> leads;
  leads.reserve(scores.size() / classes);
  for (size_t first = 0; first < scores.size(); first += classes) {
    float rival = -INFINITY;
    for (size_t c = 0; c < classes; ++c)
      rival = c == positive ? rival : std::max(rival, scores[first + c]);
    const float lead = scores[first + positive] - rival;
    leads.emplace_back(std::isnan(lead) ? -INFINITY : lead, truths[first + positive]);
  }
  std::ranges::sort(leads, std::greater());
  Point counts{0, 0};
  curve_.push_back(counts);
  for (size_t i = 0; i < leads.size(); ++i) {
    counts = {counts.positives + leads[i].second, counts.negatives + 1 - leads[i].second};
    if (i + 1 == leads.size() || leads[i + 1].first != leads[i].first) curve_.push_back(counts);
  }
}

std::optional<double> Ranking::auc() const {
  const double pairs = curve_.back().positives * curve_.back().negatives;
  if (pairs <= 0) return std::nullopt;
  double area = 0;
  for (size_t i = 1; i < curve_.size(); ++i) {
    area += (curve_[i].negatives - curve_[i - 1].negatives) *
            (curve_[i].positives + curve_[i - 1].positives) / 2;
  }
  return area / pairs;
}

double Ranking::recall_at(double precision) const {
  double found = 0;
  for (const auto [positives, negatives] : curve_) {
    if (share(positives, positives + negatives) >= precision) found = positives;
  }
  return share(found, curve_.back().positives);
}

std::vector<double> one_hot(ByteView labels, size_t classes) {
  std::vector<double> truths(labels.size() * classes);
  for (size_t i = 0; i < labels.size(); ++i) truths[i * classes + labels[i]] = 1;
  return truths;
}

double Objective::f1(const Confusion& confusion) const {
  if (confusion.class_count() == 2) return confusion.figures(positive).f1;
  double sum = 0, present = 0;
  for (size_t i = 0; i < confusion.class_count(); ++i) {
    const ClassFigures figures = confusion.figures(i);
    sum += figures.f1;
    present += figures.examples > 0;
  }
  return share(sum, present);
}

std::optional<double> Objective::auc(std::span<const float> scores, std::span<const double> truths,
                                     size_t classes) const {
  if (classes == 2) return Ranking(scores, truths, classes, positive).auc();
  double sum = 0, present = 0;
  for (size_t c = 0; c < classes; ++c) {
    const std::optional<double> area = Ranking(scores, truths, classes, c).auc();
    sum += area.value_or(0);
    present += area.has_value();
  }
  return present > 0 ? std::optional(sum / present) : std::nullopt;
}

double Objective::cost(const Confusion& confusion) const {
  double sum = 0;
  for (size_t actual = 0; actual < confusion.class_count(); ++actual) {
    const std::vector<double>& row = confusion.row(actual);
    sum = std::inner_product(row.begin(), row.end(), &costs[actual * row.size()], sum);
  }
  return share(sum, confusion.examples());
}

}  // namespace ratoon
