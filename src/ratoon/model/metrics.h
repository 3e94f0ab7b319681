#pragma once

// Measures of a classifier. An example may belong to several classes in part, so that the same code
// gives expected figures from probabilities.

#include <array>
#include <string_view>

#include "ratoon/base/bytes.h"
#include "ratoon/model/answers.h"

namespace ratoon {

// Shares are from 0 to 1, and 0 where there is nothing to divide by.
struct ClassFigures {
  double examples, precision, recall, f1;
};

// How predictions compare with the true labels.
class Confusion {
 public:
  explicit Confusion(size_t class_count);
  Confusion(size_t class_count, ByteView labels, const Predictions& predictions);
  void add(size_t actual, std::optional<uint8_t> pick, double amount);

  size_t class_count() const { return counts_.size(); }
  // How often each class was predicted for the examples of class `actual`.
  const std::vector<double>& row(size_t actual) const { return counts_[actual]; }
  double examples() const;
  // Examples for which a program gave no class. They count as wrong.
  double unanswered() const { return unanswered_; }
  double accuracy() const;
  // The mean recall of the classes that have examples.
  double balanced_accuracy() const;
  ClassFigures figures(size_t index) const;

 private:
  std::vector<std::vector<double>> counts_;
  std::vector<double> examples_;
  double unanswered_ = 0;
};

// Examples in the order of one class's lead over the others.
class Ranking {
 public:
  // Both have a row of `classes` values for each example. `truths` are the shares of each class.
  Ranking(std::span<const float> scores, std::span<const double> truths, size_t classes,
          size_t positive);

  // Nothing unless there are both positives and negatives.
  std::optional<double> auc() const;
  // The highest recall of any threshold with at least this precision.
  double recall_at(double precision) const;

  struct Point {
    double positives, negatives;
  };
  // The counts above each distinct threshold.
  std::span<const Point> curve() const { return curve_; }

 private:
  std::vector<Point> curve_;
};

std::vector<double> one_hot(ByteView labels, size_t classes);

enum class Metric { kAccuracy, kBalancedAccuracy, kF1, kAuc, kRecall, kCost };
inline constexpr std::array<std::string_view, 6> kMetricNames = {
    "accuracy", "balanced-accuracy", "f1", "auc", "recall", "cost"};

// Its name among a model's scores.
constexpr std::string_view metric_key(Metric metric) {
  return metric == Metric::kBalancedAccuracy ? "balanced_accuracy"
         : metric == Metric::kRecall         ? "recall_at_precision"
                                             : kMetricNames[static_cast<size_t>(metric)];
}

// What a classifier is for.
struct Objective {
  Metric metric = Metric::kAccuracy;
  size_t positive = 1;
  double precision = 0.9;
  std::vector<double> costs{};  // A row for each true class, and a column for each predicted one.

  // Of the positive class if there are two, and otherwise the mean over classes.
  double f1(const Confusion& confusion) const;
  std::optional<double> auc(std::span<const float> scores, std::span<const double> truths,
                            size_t classes) const;
  // For an average example.
  double cost(const Confusion& confusion) const;
};

}  // namespace ratoon
