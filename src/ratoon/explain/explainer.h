#pragma once

// Explanations of any trained model. docs/explain.md gives the methods.

#include "ratoon/explain/summary.h"

namespace ratoon {

// Why a model answers some rows as it does. All is in points, which are a program's tallies and
// kTallyPerScore times a network's scores. For each row and output, the base and the features'
// contributions add up to the score exactly.
struct Contributions {
  size_t rows = 0, features = 0, outputs = 0;
  Predictions picks;
  std::vector<int32_t> base;    // For each output: the score of an average row.
  std::vector<int32_t> scores;  // For each row, and then each output.
  Buffer<int32_t> points;       // For each feature, then each output, then each row.

  int32_t at(size_t row, size_t feature, size_t output) const {
    return points[(feature * outputs + output) * rows + row];
  }
};

inline constexpr size_t kUsualRules = 10;

class Explainer {
 public:
  // The model must outlive it. Throws InputError if it has one class, or its summary is damaged.
  explicit Explainer(const Model& model);
  ~Explainer();

  const Features& features() const;

  // The one that the model holds, or for an older model one on made-up rows.
  Summary summary(Workers& workers, size_t rules = kUsualRules) const;
  // The examples may lack labels, and must not be empty.
  Summary summarize(const Examples& examples, Workers& workers, size_t rules = kUsualRules) const;
  // `inputs` are all rows of the data, which may lack a target. If the model was trained on them,
  // its own importances from held-out rows stand, and very few rows get all of its own summary.
  Summary summarize(Dataset& data, const Examples& inputs, Workers& workers,
                    size_t rules = kUsualRules) const;
  // For Model::summary, in a small share of the time that training took. `held_out` may be empty.
  std::string summary_to_store(const Examples& training, const Examples& held_out,
                               Workers& workers) const;

  // A row's contributions do not depend on the other rows.
  Contributions contributions(std::span<const uint8_t* const> inputs, Workers& workers) const;

 private:
  struct Inside;
  std::unique_ptr<const Inside> inside_;
};

// Evidence for and against: for each output and then each input byte, the covariance of that byte
// with the output's lead over the mean of all. Positive means that a higher byte goes with a higher
// score. The bytes have Schema::byte_shape().
std::vector<std::vector<float>> find_evidence(const Model& model, const Examples& examples,
                                              Workers& workers);

}  // namespace ratoon
