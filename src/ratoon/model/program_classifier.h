#pragma once

#include <array>
#include <optional>

#include "ratoon/base/archive.h"
#include "ratoon/base/parallel.h"
#include "ratoon/data/schema.h"

namespace ratoon {

// A class index for each example. Only a program can fail to give one.
using Predictions = std::vector<std::optional<uint8_t>>;

// A classifier's output opens with these two bytes, "RT". The class index follows.
inline constexpr std::array<uint8_t, 2> kMagicNumber = {0x52, 0x54};

// The third byte modulo the class count, if the output opens with the magic number.
std::optional<uint8_t> class_in_output(ByteView output, size_t class_count);

// These keep bytecode together with the version of its machine.
void store_bytecode(ByteView bytecode, Archive& archive);
Bytes restore_bytecode(const Archive& archive);

struct ProgramClassifier {
  static constexpr std::string_view kKind = "program";

  Bytes bytecode;

  Predictions predict(const Schema& schema, std::span<const uint8_t* const> inputs,
                      Workers& workers) const;
  void store(Archive& archive) const { store_bytecode(bytecode, archive); }
  static ProgramClassifier restore(const Archive& archive, const Schema& /*schema*/) {
    return {restore_bytecode(archive)};
  }
};

}  // namespace ratoon
