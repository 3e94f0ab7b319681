#pragma once

// Explanations as the command prints them. Text holds no control characters of the user's.

#include "ratoon/explain/explainer.h"

namespace ratoon {

std::string summary_text(const Model& model, const Summary& summary);

// Writes the contributions of some rows of the data.
class RowWriter {
 public:
  // `rows` gives the place in the data of each row of the contributions.
  RowWriter(const Features& features, const Dataset& data, const Contributions& contributions,
            std::span<const uint32_t> rows);

  // These append one row.
  void write_text(size_t row, std::string& out) const;
  void write_json(size_t row, std::string& out) const;

 private:
  std::string cell_text(size_t row, size_t feature) const;
  // A regression's are in the target's units.
  std::string amount_text(double points, bool is_total) const;

  const Schema& schema_;
  const Dataset& data_;
  const Contributions& contributions_;
  std::span<const uint32_t> rows_;
  std::vector<std::string> names_, labels_, json_labels_;
  std::vector<const Column*> columns_;  // For each feature, if it is one.
};

// The keys that go with the rows in JSON: the features' names, and the base.
nlohmann::ordered_json contributions_json(const Features& features,
                                          const Contributions& contributions);

}  // namespace ratoon
