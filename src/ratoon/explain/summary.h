#pragma once

// What a model relies on, over many rows. docs/explain.md gives the methods.

#include <nlohmann/json_fwd.hpp>

#include "ratoon/explain/features.h"

namespace ratoon {

// What the model loses when one group of each row's inputs is taken from another row.
struct Importance {
  std::string kind;  // "column", "channel", "colour", "stretch" or "region".
  std::string name;
  size_t index = 0;  // Among the channels, the colours or the places of the model's Features.
  double share = 0;  // Of the rise in loss from all groups of its kind. Never negative.
  double drop = 0;   // In accuracy, or in R squared.
};

// The mean answer if every row had one value in a column: its partial dependence.
struct Effect {
  std::string column;
  std::vector<std::string> values;  // As a reader would write them.
  std::vector<double> numbers;      // The same, if they are plain numbers.
  // For each value, the probability of each class, or the one prediction of a regression.
  std::vector<std::vector<double>> answers;
};

struct Rule {
  std::string text;  // When it holds, in plain words.
  // What it then adds to each class's points, or to a regression's prediction.
  std::vector<double> adds;
  bool is_graded = false;        // Whether it holds by degrees, so that `adds` is a mean.
  size_t rows = 0;               // Of the summary's, in how many it holds.
  std::optional<size_t> strand;  // None if it only describes the model, as for a network.
};

struct Summary {
  // Rules are counted on `rows`, and importances come from `shuffled_rows`. A source is "held-out",
  // "training", "given" or "made-up"; the last kind tells only what the model's code could do.
  std::string rows_source, source;
  size_t rows = 0, shuffled_rows = 0;
  bool has_targets = false;             // Otherwise the model's own answers stand in for them.
  std::vector<Importance> importances;  // Kind by kind, and the highest first.
  std::vector<Effect> effects;          // Of a table's main columns.
  std::vector<Rule> rules;              // The strongest first.
  size_t rule_count = 0;                // In the whole model, if it is made of rules.
  // For each feature and then each output, its mean share in points. Only training finds them.
  std::vector<int32_t> means;
};

// As `ratoon explain --json` prints it.
nlohmann::ordered_json summary_json(const Model& model, const Summary& summary);

// For Model::summary, and back. The second throws InputError if it does not fit the model.
std::string stored_text(const Model& model, const Summary& summary);
std::optional<Summary> stored_summary(const Model& model, const Features& features);

// A share for each column of the training data but the target, or for each value of an array's
// example. They sum to 1, or are all 0.
std::vector<double> input_importances(const Model& model, const Summary& summary);

}  // namespace ratoon
