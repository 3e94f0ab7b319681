#pragma once

#include "ratoon/data/dataset.h"
#include "ratoon/data/read/input_file.h"
#include "ratoon/data/read/read_options.h"

namespace ratoon {

// A text table, whatever separates its cells. It is read as a stream, and never held whole unless
// it must be converted to UTF-8. Faults throw InputError with the line.
Dataset read_csv(const Reader& read, const ReadOptions& options);

// One cell as it is written. Unless `verbatim`, text that a spreadsheet would run as a formula
// gets an apostrophe before it.
std::string csv_cell(std::string_view text, bool verbatim = false);

}  // namespace ratoon
