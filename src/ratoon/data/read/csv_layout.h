#pragma once

#include "ratoon/data/read/read_options.h"

namespace ratoon {

// How a text table is laid out.
struct CsvLayout {
  char separator = ',';
  size_t width = 0;
  std::vector<std::string> header;  // Empty if there is none.
  size_t body_start = 0;            // The byte at which the rows begin.
  size_t body_line = 1;
  size_t title_lines = 0;   // Those above the table that are not empty.
  bool is_guessed = false;  // Whether only its cells told if there is a header.
};

// Judges by the file's opening, which must be followed in memory by a line feed. Throws InputError
// if it cannot tell whether there is a header.
CsvLayout find_layout(std::string_view opening, bool is_all, const ReadOptions& options);

}  // namespace ratoon
