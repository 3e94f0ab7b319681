#pragma once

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

// The part of a voter that turns the input into one byte:
//
//     not                  ; the accumulator starts at 255
//     seek START
//     POOL COUNT, STRIDE   ; up to two loops
//       BODY               ; byte operations
//     done
struct Sensor {
  static constexpr size_t kMaxBody = 20;
  static constexpr int kMaxPasses = 64;

  struct Loop {
    int32_t count = 1, stride = 0;  // One pass is written as no loop at all.
    bool operator==(const Loop&) const = default;
  };

  int32_t start = 0;
  Op pool = Op::kHighest;
  std::array<Loop, 2> loops;
  size_t length = 0;
  std::array<Instruction, kMaxBody> slots;

  std::span<Instruction> body() { return {slots.data(), length}; }
  std::span<const Instruction> body() const { return {slots.data(), length}; }
  int passes() const { return loops[0].count * loops[1].count; }
  void insert(size_t at, const Instruction& instruction);
  void erase(size_t at);

  // Replaces `code` with the sensor's instructions.
  void write(std::vector<Instruction>& code) const;
  // Nothing if the code has another form.
  static std::optional<Sensor> read(std::span<const Instruction> code);
};

// The kind of strand that evolves: a sensor, then a vote for each class of one group. Genomes are
// kept as bytecode, and opened into this form to be mutated instruction by instruction.
struct Individual {
  Sensor sensor;
  Weights weights{};

  bool abstains() const { return weights == Weights{}; }

  Bytes encode(ClassGroup group) const;
  // Takes only what encode() wrote.
  static Individual decode(ByteView strand, ClassGroup group);
};

}  // namespace ratoon
