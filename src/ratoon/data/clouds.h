#pragma once

#include "ratoon/base/files.h"
#include "ratoon/base/options.h"

namespace ratoon {

// Synthetic two-class data: Gaussian clouds of points around (0, 0, ...) and (1, 1, ...).
struct Clouds {
  size_t points = 300;
  size_t dimensions = 2;
  double noise = 0.2;
  size_t seed = 0;

  void declare(OptionTable& table);

  // Writes a train part and a test part, each of `points`, as four IDX files under the MNIST names.
  // The bytes 0 to 255 span the centres and four deviations beyond each. Throws InputError rather
  // than replace a file.
  void write(const Path& folder) const;
};

}  // namespace ratoon
