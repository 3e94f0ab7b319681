#pragma once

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

  int passes_in_all() const { return axes.size() > 1 ? passes * passes : passes; }
};

Geometry find_geometry(const Examples& examples, Random& random);

}  // namespace ratoon
