#pragma once

#include "ratoon/machine/sensor.h"
#include "ratoon/machine/voter_batch.h"

namespace ratoon {

// A voter weighs at most this many classes, so that its weights fit one SIMD table lookup.
inline constexpr size_t kMaxGroupClasses = 16;
using Weights = std::array<int8_t, kMaxGroupClasses>;

// Consecutive classes that share voters.
struct ClassGroup {
  size_t first, count;

  bool contains(size_t label) const { return label - first < count; }
};

// The fewest groups that will do, as even as can be.
std::vector<ClassGroup> group_classes(size_t class_count);

// A voter while it evolves: a sensor, then a vote for each class of one group. Genomes are kept as
// bytecode, and opened into this form to be mutated instruction by instruction.
struct Individual {
  static constexpr int kMaxPasses = 64;

  Sensor sensor;
  Weights weights{};

  bool abstains() const { return weights == Weights{}; }

  Bytes encode(ClassGroup group) const;
  // Takes only what encode() wrote.
  static Individual decode(ByteView strand, ClassGroup group);
};

}  // namespace ratoon
