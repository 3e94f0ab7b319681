#pragma once

#include <array>
#include <optional>

#include "ratoon/base/archive.h"
#include "ratoon/base/parallel.h"
#include "ratoon/base/state.h"
#include "ratoon/data/schema.h"
#include "ratoon/model/answers.h"

namespace ratoon {

// A classifier's output opens with these two bytes, "RT". The class index follows.
inline constexpr std::array<uint8_t, 2> kMagicNumber = {0x52, 0x54};

// The third byte modulo the class count, if the output opens with the magic number.
std::optional<uint8_t> class_in_output(ByteView output, size_t class_count);

// A program's scores are its first tallies over this.
inline constexpr int kTallyPerScore = 1 << 15;

// The strand that outputs the magic number, and then the first class with the highest tally or, for
// regression, the four bytes of the first tally.
Bytes final_strand(const Schema& schema);

// These keep bytecode together with the version of its machine.
void store_bytecode(ByteView bytecode, Archive& archive);
Bytes restore_bytecode(const Archive& archive);

struct ProgramModel {
  static constexpr std::string_view kKind = "program";

  Bytes bytecode;

  Answers answer(const Schema& schema, std::span<const uint8_t* const> inputs, Scores scores,
                 Workers& workers) const;
  void transfer(State& state);
  void store(Archive& archive) const { store_bytecode(bytecode, archive); }
  static ProgramModel restore(const Archive& archive, const Schema& /*schema*/) {
    return {restore_bytecode(archive)};
  }
};

}  // namespace ratoon
