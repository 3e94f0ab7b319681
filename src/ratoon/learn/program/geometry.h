#pragma once

#include "ratoon/base/options.h"
#include "ratoon/base/random.h"
#include "ratoon/data/dataset.h"

namespace ratoon {

// Which input bytes are neighbours, judged from the bytes alone: no label and no shape is used.
// Mutations draw their steps from it, so that a strand tends to read one small patch.
struct Geometry {
  int width = 0;
  // Up to three independent distances at which bytes resemble each other, likest first. An image
  // gives its pixel and row sizes, a signal gives 1, and unrelated columns give none.
  std::vector<int> axes;
  // Steps are up to this many times an axis, so that patches grow with a large input.
  int grain = 1;
  // A new strand's loops make this many passes along each of up to two axes.
  int passes = 1;

  // For a table, positions to draw from. One that tells more about a row stands here more often.
  std::vector<int> places{};
  // For each byte of a table, of how many categories it holds the codes. Empty if none does.
  Bytes category_counts{};
  // The further share of new instructions that compare a column with a threshold.
  double threshold_share = 0;
  Bounds<int> new_length = {2, 3};  // Of a new strand, in instructions.

  bool is_table() const { return !places.empty(); }
  int passes_in_all() const { return axes.size() > 1 ? passes * passes : passes; }
};

// For bytes whose order means nothing.
Geometry table_geometry(const Examples& examples);
Geometry find_geometry(const Examples& examples, Random& random);

}  // namespace ratoon
