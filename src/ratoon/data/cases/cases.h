#pragma once

// Cases for synthesis: a JSON object on each line, such as {"in": ["text", 3], "out": ["result"]}.
// Every fault throws InputError with the file and the line.

#include "ratoon/base/files.h"
#include "ratoon/data/cases/values.h"

namespace ratoon {

// The types of a function's inputs and outputs.
struct Signature {
  std::vector<ValueType> inputs, outputs;
};

// Such as "(string, integer) -> (string)".
std::string describe(const Signature& signature);

struct Case {
  std::vector<Bytes> inputs, outputs;
  size_t line = 0;
};

struct Cases {
  Signature signature;
  std::vector<Case> all;
};

// The cases must fit `signature` if one is given, and each other in any event.
Cases read_cases(const Path& path, const Signature& signature = {});

// The same from text, which `name` stands for in messages.
Cases parse_cases(std::string_view text, const Path& name, const Signature& signature,
                  bool with_outputs);

// Outputs are not read. For a function of one input, the file may also be plain text with a value
// on each line.
Cases read_inputs(const Path& path, const Signature& signature);

}  // namespace ratoon
