#pragma once

// IDX, the format of the MNIST files, plain or gzip. Every fault throws InputError.

#include "ratoon/base/files.h"
#include "ratoon/data/dataset.h"

namespace ratoon {

// Unsigned bytes in two or more dimensions, of which the first counts the examples.
Dataset read_idx_examples(const Path& path);

// One integer of any IDX integer type for each example.
std::vector<int64_t> read_idx_labels(const Path& path);

}  // namespace ratoon
