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

}  // namespace ratoon
