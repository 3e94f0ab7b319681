#pragma once

#include <nlohmann/json_fwd.hpp>

#include "ratoon/model/model.h"

namespace ratoon {

// A model's scores on labelled examples.
struct Evaluation {
  size_t examples;
  // By name, with accuracy or, for regression, RMSE first.
  std::vector<std::pair<std::string, double>> metrics;
  std::vector<std::string> classes;
  Confusion confusion;
  // These examples are not scored: labels that the model has never seen, and missing ones.
  std::map<std::string, size_t> unknown_labels;
  size_t unlabelled;
};

Evaluation evaluate(const Model& model, const MatchedExamples& examples, Workers& workers);

void to_json(nlohmann::ordered_json& json, const Evaluation& evaluation);

double variance_of(std::span<const double> values);

}  // namespace ratoon
