#pragma once

// An estimate of how models that are trained in one way do on new data.

#include <nlohmann/json.hpp>

#include "ratoon/run/train.h"

namespace ratoon {

struct CrossValidation {
  Dataset data;
  ValidationSource validation;  // If empty, each fold's run holds out some of its own rows.
  Partition partition;

  // Trains a model for each fold and scores it there. Gives the "folds" of docs/usage.md, or
  // nothing if it is interrupted.
  std::optional<nlohmann::ordered_json> run(
      const TrainOptions& options, Workers& workers, const Hooks& hooks,
      const std::function<void(size_t fold, double score)>& show) const;
};

// Half the width of the 95% interval of the mean of two or more folds' scores.
double interval_of_folds(std::span<const double> scores);

}  // namespace ratoon
