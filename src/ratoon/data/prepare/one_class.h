#pragma once

// Data for a model that learns only what is normal. It needs no labels, and any that it has say
// which rows are normal.

#include "ratoon/data/dataset.h"

namespace ratoon {

struct NormalRows {
  Dataset data;                     // The normal rows have the one class, and the others no label.
  std::vector<std::string> labels;  // Those that the normal rows had, if any.
};

// Rows are normal if they have one of the `wanted` labels, or without those any label or no target.
NormalRows normal_rows(const Dataset& data, const std::vector<std::string>& wanted);

}  // namespace ratoon
