#pragma once

#include "ratoon/data/cases/values.h"

namespace ratoon {

// How far an output is from the expected one. Both are 0 only if it is exact.
struct Miss {
  float edits;  // Bytes of text, or integers, to insert, delete or change.
  float gap;    // How far apart they are where they first differ; in text, the earlier the worse.
};

Miss measure_miss(ByteView output, ByteView expected, ValueType type);

// Exact if the shorter text, without what both start and end with, has at most 64 bytes.
// Otherwise an upper bound, which takes time in proportion to the length.
size_t edit_distance(ByteView first, ByteView second);

}  // namespace ratoon
