#pragma once

#include <map>

#include "ratoon/base/parallel.h"
#include "ratoon/data/cases/cases.h"

namespace ratoon {

// A program that was synthesised from cases. Each input is an input strand, and each output is the
// product of one strand.
struct Function {
  static constexpr std::string_view kKind = "function";

  Signature signature;
  Bytes bytecode;
  std::map<std::string, std::string> settings;

  struct Answer {
    std::vector<Bytes> outputs;
    bool hit_budget = false;
  };

  std::vector<Answer> apply(const Cases& cases, Workers& workers) const;
  // The lines of the cases in which some output is not exact.
  std::vector<size_t> failures(const Cases& cases, Workers& workers) const;
};

// Whether two encodings stand for the same value.
bool same_value(ByteView first, ByteView second, ValueType type);

}  // namespace ratoon
