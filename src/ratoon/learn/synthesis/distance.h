#pragma once

#include "ratoon/model/expression/block_table.h"

namespace ratoon::synth {

// How far an output is from the expected one.
struct Miss {
  // Roughly what it takes to describe the correction. It is 0 only if the output is exact.
  float bits = 0;
  // Where just one number or one byte is wrong, by how much. Otherwise 0.
  int64_t offset = 0;
};

// What of a wrong text counts in its favour. Each misleads a search in its own way.
enum class Credit : uint8_t { kAllShared, kStart, kEnd };

Miss measure_miss(Datum output, Datum expected, Type type, Credit credit = Credit::kAllShared);

// The lengths of two texts' longest common subsequences, of bytes and of pairs of neighbouring
// bytes. A text's start and end each make a pair too.
struct Overlap {
  size_t bytes = 0, pairs = 0;
};
// Exact if `pattern` has at most 63 bytes. Longer ones are compared piece by piece, in time that
// is in proportion to the length.
Overlap overlap_of(std::string_view pattern, std::string_view text);

}  // namespace ratoon::synth
