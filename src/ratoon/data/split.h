#pragma once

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

// Takes the last rows, or those with the highest numbers or dates in a column. Equal ones stay
// together. The rest come in random order.
Split split_in_order(const Examples& examples, size_t count, const Column* by, Random& random);
// Takes whole groups at random. Each text of the column is a group.
Split split_by_group(const Examples& examples, size_t count, const Column& groups, Random& random);

// Draws `per_class` examples of each class, or all that a class has, in random order.
Examples draw_evenly(const Examples& examples, size_t per_class, Random& random);

}  // namespace ratoon
