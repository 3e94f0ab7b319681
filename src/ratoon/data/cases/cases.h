#pragma once

// Cases for synthesis: a JSON object on each line, such as {"in": ["text", 3], "out": ["result"]},
// or a table with a partly filled target.
// Every fault throws InputError with the file and the line.

#include "ratoon/base/files.h"
#include "ratoon/data/cases/values.h"

namespace ratoon {

struct ReadOptions;

inline constexpr size_t kMaxValues = 64;  // On each side of a case.

// The types of a function's inputs and outputs.
struct Signature {
  std::vector<ValueType> inputs, outputs;

  // Of cases that came as a table. Without a header, a column's name is its number.
  std::vector<std::string> columns{};
  std::string target{};
  bool has_header = false;
  std::vector<size_t> unread{};  // Columns that the function does without.

  // The inputs that a caller must give.
  std::vector<size_t> needed() const;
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
  std::vector<Case> unlabelled{};  // Rows that have only their inputs.
  std::vector<size_t> absent{};    // Unread inputs that were not given, and are empty.
};

// The bytes of a file, or of standard input for "-", as UTF-8.
struct CaseFile {
  CaseFile(const Path& path, const ReadOptions& options);

  bool holds_json_lines() const;

  Path name;
  std::string text;
};

// The cases must fit `signature` if one is given, and each other in any event.
// A table's target is the named column, or else the signature's.
Cases read_cases(const CaseFile& file, const Signature& signature, const ReadOptions& options,
                 const std::string& target = "");

// The same from JSON lines, which `name` stands for in messages.
Cases parse_cases(std::string_view text, const Path& name, const Signature& signature,
                  bool with_outputs);

// Outputs are not read. For a function of one input, the file may also be plain text with a value
// on each line.
Cases read_inputs(const CaseFile& file, const Signature& signature, const ReadOptions& options);

// One case, from the bytes of each input that is needed.
Cases raw_case(std::vector<Bytes> values, const Signature& signature);

// A line or a cell: a string as it stands, and any other value as JSON.
Bytes encode_text(std::string_view text, ValueType& type);

}  // namespace ratoon
