#pragma once

// How the cells of a row become the bytes that a model takes.

#include <nlohmann/json_fwd.hpp>

#include "ratoon/base/parallel.h"
#include "ratoon/data/dataset.h"

namespace ratoon {

// Numbers to bytes. The cuts part them into up to 256 bins, which are spread evenly from 0 to 255.
struct Scale {
  std::vector<double> cuts;  // Rising. A number that equals a cut is below it.
  // Numbers are first rounded to 32-bit floats, which small processors handle well, unless that
  // would lose bins.
  bool needs_doubles = false;

  uint8_t level_of_bin(size_t bin) const { return (255 * bin + cuts.size() / 2) / cuts.size(); }
  // Of a number that is not NaN.
  uint8_t level(double number) const;
};

// Where one byte comes from.
struct Input {
  enum Kind {
    kLevel,     // The number on a scale.
    kMissing,   // 255 if the number is missing, and otherwise 0.
    kCategory,  // 255 if the text is this category, and otherwise 0.
  };

  Kind kind;
  size_t column;  // In the training data.
  size_t scale = 0;
  uint8_t fallback = 0;    // The level of a missing number.
  double period = 0;       // If set, the number is a date's phase in a cycle of this many days.
  std::string category{};  // Empty for a missing text.
};

inline constexpr double kDaysPerYear = 365.2425;
// Cycles are counted from this day, which is a Monday and close to a new year.
inline constexpr double kCycleStart = -3;
double phase_of(double days, double period);

struct Encoding {
  std::vector<ColumnKind> kinds;   // Of every column of the training data, used or not.
  std::vector<std::string> names;  // Empty if it had no header.
  std::optional<size_t> target_column;
  std::vector<std::string> missing_words;
  bool is_signal = false;    // Whether columns share scales, as the samples of a window do.
  bool takes_int16 = false;  // Whether the training data was an array of such integers.
  std::vector<Scale> scales;
  std::vector<Input> inputs;  // Empty for a model that takes bytes as they are.

  bool empty() const { return inputs.empty(); }
  std::string name(size_t column) const;
  // Such as "age", or "sex = male".
  std::string name(const Input& input) const;
  // In rising order.
  std::vector<size_t> used_columns() const;

  // For each training column, its place in another table, if it is there. Columns are matched by
  // name if both have names. Throws InputError, naming them, if used ones are missing.
  std::vector<std::optional<size_t>> locate(const Table& table) const;
  // A row of bytes for each row. Throws InputError for a cell that is not of its column's kind.
  Buffer<uint8_t> apply(const Table& table, Workers& workers) const;
};

// Throws InputError, with the place, unless the column can be read as that kind.
void require_kind(const Table& table, const Column& column, ColumnKind kind);

void to_json(nlohmann::json& json, const Encoding& encoding);
// Throws InputError if it is inconsistent.
void from_json(const nlohmann::json& json, Encoding& encoding);

}  // namespace ratoon
