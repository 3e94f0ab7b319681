#pragma once

#include <functional>

#include "ratoon/base/random.h"
#include "ratoon/data/dataset.h"

namespace ratoon {

struct Split {
  Examples rest;
  Examples taken;
};

// Takes about `count` examples at random, from each class in proportion to its size, and leaves
// every class at least one. Both parts come in random order.
Split split_by_class(const Examples& examples, size_t count, Random& random);

// Takes the `count` examples whose rows rank highest, and more if that would part equal ranks. The
// rest come in random order.
Split split_last(const Examples& examples, size_t count, const std::function<double(size_t)>& rank,
                 Random& random);

// Draws `per_class` examples of each class, or all that a class has, in random order.
Examples draw_evenly(const Examples& examples, size_t per_class, Random& random);

}  // namespace ratoon
