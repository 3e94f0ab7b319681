#pragma once

#include "ratoon/data/dataset.h"
#include "ratoon/machine/program.h"

namespace ratoon {

// How much a program's voters sway its scores: their weights, times the spread of their readings.
struct Influence {
  std::vector<double> of_strands;
  // For each of the first classes, how much each input byte is read in its favour.
  std::vector<std::vector<double>> of_inputs;
};

// Without examples, all readings count as equally spread.
Influence find_influence(const Program& program, size_t width, size_t outputs, size_t classes_shown,
                         const Examples& examples);

}  // namespace ratoon
