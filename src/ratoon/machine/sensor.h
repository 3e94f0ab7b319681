#pragma once

#include "ratoon/machine/voter.h"

namespace ratoon {

// One stage of a voter, less its votes, in a form of fixed size that can be mutated. The
// accumulator starts at 255.
struct Sensor {
  static constexpr size_t kMaxBody = 20;

  struct Loop {
    int32_t count = 1, stride = 0;  // One pass is written as no loop at all.
    bool operator==(const Loop&) const = default;
  };
  using Loops = std::array<Loop, 2>;

  int32_t start = 0;
  Op pool = Op::kHighest;
  Loops loops, grid;
  Scaling scaling;
  size_t length = 0;
  std::array<Instruction, kMaxBody> slots;

  std::span<Instruction> body() { return {slots.data(), length}; }
  std::span<const Instruction> body() const { return {slots.data(), length}; }
  int passes() const { return loops[0].count * loops[1].count; }
  size_t cells() const { return static_cast<size_t>(grid[0].count) * grid[1].count; }
  void insert(size_t at, const Instruction& instruction);
  void append(const Instruction& instruction) { insert(length, instruction); }
  void erase(size_t at);

  // What becomes of each reading. Only an emitting sensor can have a grid, and its body must then
  // start with `min`.
  enum class Sink { kAccumulator, kProduct };
  // Replaces `code` with the sensor's instructions. `cursor` is the strand's before them.
  void write(std::vector<Instruction>& code, Sink sink = Sink::kAccumulator,
             int32_t cursor = 0) const;
  // Appends them as bytecode.
  void encode(Bytes& strand, Sink sink = Sink::kAccumulator, int32_t cursor = 0) const;

  // These give nothing where there are too many loops or instructions.
  // Of a stage that loads.
  static std::optional<Sensor> of(const Stage& stage);
  // Of a voter that has one reading.
  static std::optional<Sensor> of(const Voter& voter);
};

}  // namespace ratoon
