#pragma once

#include "ratoon/base/random.h"
#include "ratoon/data/schema.h"

namespace ratoon {

// Repeats and drops examples so that each class counts in proportion to its weight. The result is
// in random order, and at most a few times as long.
Examples weighted(const Examples& examples, std::span<const double> class_weights, Random& random);

// Repeats each example as often as its row's weight says. Weights that are not whole, or would make
// too many copies, are scaled and rounded so that each class keeps its total.
Examples repeated(const Examples& examples, std::span<const double> row_weights);

struct Augmentation {
  size_t shift = 0;
  bool flip = false;
  size_t copies = 4;

  bool any() const { return shift > 0 || flip; }
};

// The examples, followed by copies that are moved by up to `shift` steps along their first two
// dimensions, and mirrored left to right. Edges are repeated to fill the gap.
Examples augmented(const Examples& examples, const Schema& schema, const Augmentation& how,
                   Random& random);

}  // namespace ratoon
