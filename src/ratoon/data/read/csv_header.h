#pragma once

// Whether a text table's first row names its columns.

#include <span>

#include "ratoon/data/table/table.h"

namespace ratoon {

// One of the first rows of a file, with its bytes and lines.
struct CsvRecord {
  std::vector<std::string> cells;
  size_t start, line, end, next_line;

  size_t filled() const;
};

bool is_number_or_date(const std::string& cell);

// The record of that width that has most of the expected column names.
std::optional<size_t> find_known_header(std::span<const CsvRecord> records, size_t width,
                                        const ReadOptions& options);

// Whether the last record is a row that the model could take.
bool suits_model(std::span<const CsvRecord> records, const ReadOptions& options);

// Judges the first record by what the model expects, and by the records below it. Throws InputError
// if it is ambiguous.
bool is_header(std::span<const CsvRecord> records, const ReadOptions& options);

// Throws InputError if a table that was read without a header now proves to have had one.
void check_first_row(const Table& table);

}  // namespace ratoon
