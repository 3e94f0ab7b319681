#pragma once

#include <memory>

#include "ratoon/model/expression/block_table.h"

namespace ratoon::synth {

// Encoded values in the form that expressions take. The bytes must outlive it.
class DatumStore {
 public:
  Datum add(ByteView bytes, ValueType type);

 private:
  Datum take(ByteView& bytes, ValueType type, bool in_list);

  std::vector<std::vector<Datum>> lists_;
};

// False if that would take over `limit` bytes.
bool encode_datum(Datum datum, Type type, size_t limit, Bytes& out);

// A text's characters, as the blocks count them, and the kind of one as a CharacterKind's mask.
std::vector<std::string_view> characters_of(std::string_view text);
int64_t kind_of(std::string_view character);

// Runs expressions, one at a time.
class Evaluator {
 public:
  // A step is a block, or a few bytes or items that a block goes through.
  struct Allowance {
    int64_t steps, bytes;
  };

  // Nothing if it goes past the allowance or its arithmetic has no result. The result lasts until
  // the next run, and no longer than the expression and the inputs.
  std::optional<Datum> run(const Expression& expression, std::span<const Datum> inputs,
                           Allowance allowance);
  // Whether the last run sought a field, a character, a key or the like that was not there.
  bool missed() const { return work_.missed != 0; }
  int64_t steps_left() const { return steps_; }

 private:
  friend struct Semantics;

  c99::Work work_{};
  int64_t steps_ = 0;
  const char* texts_ = nullptr;
  const Block* blocks_ = blocks().data();
  size_t depth_ = 0;  // The size of the scope.
  std::array<Datum, Expression::kMostVariables> variables_;
  std::unique_ptr<char[]> memory_;
  int64_t capacity_ = 0;
};

}  // namespace ratoon::synth
