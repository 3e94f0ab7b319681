#include "ratoon/model/evaluation.h"

#include <numeric>

namespace ratoon {
namespace {

double share(double part, double whole) { return whole > 0 ? part / whole : 0; }

}  // namespace

Confusion::Confusion(size_t class_count, std::span<const uint8_t> labels,
                     const Predictions& predictions)
    : counts_(class_count, std::vector<size_t>(class_count)), examples_(class_count) {
  for (size_t i = 0; i < labels.size(); ++i) {
    ++examples_[labels[i]];
    ++(predictions[i] ? counts_[labels[i]][*predictions[i]] : unanswered_);
  }
}

size_t Confusion::examples() const { return std::reduce(examples_.begin(), examples_.end()); }

double Confusion::accuracy() const {
  size_t right = 0;
  for (size_t i = 0; i < class_count(); ++i) right += counts_[i][i];
  return share(right, examples());
}

double Confusion::balanced_accuracy() const {
  double recalls = 0, present = 0;
  for (size_t i = 0; i < class_count(); ++i) {
    recalls += figures(i).recall;
    present += examples_[i] > 0;
  }
  return share(recalls, present);
}

ClassFigures Confusion::figures(size_t index) const {
  size_t predicted = 0;
  for (const auto& row : counts_) predicted += row[index];
  const size_t right = counts_[index][index], actual = examples_[index];
  return {actual, share(right, predicted), share(right, actual),
          share(2 * right, predicted + actual)};
}

Evaluation evaluate(const Model& model, const MatchedExamples& examples, Workers& workers) {
  const auto& classes = model.schema.classes;
  const Predictions predictions = model.predict(examples.known.inputs, workers);
  return {classes, Confusion(classes.size(), examples.known.labels, predictions), examples.unknown};
}

}  // namespace ratoon
