#pragma once

#include "ratoon/model/model.h"

namespace ratoon {

// Shares are from 0 to 1, and 0 where there is nothing to divide by.
struct ClassFigures {
  size_t examples;
  double precision, recall, f1;
};

// How predictions compare with the true labels.
class Confusion {
 public:
  Confusion(size_t class_count, std::span<const uint8_t> labels, const Predictions& predictions);

  size_t class_count() const { return counts_.size(); }
  // How often each class was predicted for the examples of class `actual`.
  const std::vector<size_t>& row(size_t actual) const { return counts_[actual]; }
  size_t examples() const;
  // Examples for which a program gave no class. They count as wrong.
  size_t unanswered() const { return unanswered_; }
  double accuracy() const;
  // The mean recall of the classes that have examples.
  double balanced_accuracy() const;
  ClassFigures figures(size_t index) const;

 private:
  std::vector<std::vector<size_t>> counts_;
  std::vector<size_t> examples_;
  size_t unanswered_ = 0;
};

struct Evaluation {
  std::vector<std::string> classes;
  Confusion confusion;
  // Labels that the model has never seen, with their counts. Those examples are not scored.
  std::map<std::string, size_t> unknown_labels;
};

Evaluation evaluate(const Model& model, const MatchedExamples& examples, Workers& workers);

}  // namespace ratoon
