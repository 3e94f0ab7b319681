#pragma once

#include "ratoon/data/dataset.h"
#include "ratoon/data/read/input_file.h"

namespace ratoon {

// What IDX and NPY files hold, and Python hands over: numbers in row-major order, or a list of
// texts.
struct Array {
  Shape extents;  // The first counts the examples.
  Numbers numbers{};
  std::vector<std::string> texts{};
};

// Reads the rest of a file whose header has given these. Throws InputError, before it takes any
// memory, if they are past the limits, and also if the file is shorter or longer.
Buffer<uint8_t> read_array_body(const Reader& read, const Shape& extents, size_t item_size,
                                size_t swapped_size);

// Bytes stay as they are, and other numbers become the columns of a table. Nothing is copied.
Dataset examples_in(const Array& array);

// One label or number for each example, or a row of zeros with a single one.
Column labels_in(const Array& array);

}  // namespace ratoon
