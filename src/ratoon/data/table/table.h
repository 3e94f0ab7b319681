#pragma once

#include <optional>
#include <string>
#include <vector>

#include "ratoon/data/read/read_options.h"
#include "ratoon/data/table/numbers.h"

namespace ratoon {

enum class ColumnKind { kNumber, kDate, kText };

struct Column {
  std::string name;
  ColumnKind kind = ColumnKind::kNumber;
  // Each row's index into `texts`, or the numbers themselves if there are no texts.
  Numbers cells{};
  std::vector<std::string> texts{};
  // The number that each text stands for. NaN is missing, and a date counts days from 1970.
  std::vector<double> meanings{};

  // The first cell that keeps the column from being numbers or dates, and what to say of it.
  struct Oddity {
    size_t row;
    std::string text;
  };
  std::optional<Oddity> oddity{};
  Notation notation{};
  bool is_unnamed = false;   // Whether the header is empty above it.
  bool is_declared = false;  // Whether its type, in Python, says that its texts are categories.

  // Of a column of numbers or dates.
  void read(size_t first_row, std::span<double> numbers) const;
  double number(size_t row) const;

  // The same column with texts, which numbers get by being printed.
  Column as_text(size_t rows) const;
  size_t code(size_t row) const { return static_cast<size_t>(cells[row]); }
};

struct Table {
  size_t rows = 0;
  std::vector<Column> columns;
  bool has_names = false;  // Otherwise columns are named by their numbers, from 1.
  // For a text file, each row whose line does not follow the row before, with that line.
  std::vector<std::pair<size_t, size_t>> line_breaks{};
  char separator = ',';

  // Such as "line 12".
  std::string place(size_t row) const;

  // By exact name, or else by name_key. Names that are not found may be numbers from 1.
  std::optional<size_t> find(std::string_view name) const;
  // Throws InputError, which lists the columns. `option` is what gave the name.
  size_t require(std::string_view name, std::string_view option) const;

  // Numbers the columns that have no name, and tells those of one name apart.
  void settle_names();
};

// Up to a dozen of them, for a message.
std::string list_text(const std::vector<std::string>& names);

}  // namespace ratoon
