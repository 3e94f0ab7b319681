#pragma once

#include "ratoon/data/read/read_options.h"
#include "ratoon/data/table/table.h"

namespace ratoon {

// Works out which columns with texts hold numbers or dates, and what each text then means.
//
// Where a few cells spoil such a column, or it can be read in two ways, it keeps its kind and gets
// an oddity, which is an error if the column is used as that kind. `usual_mark` is the decimal
// mark where neither the table nor the model shows it, or auto if there is no usual one.
void settle_kinds(Table& table, const ReadOptions& options, Decimal usual_mark);

// What an oddity says of a cell that is not of the kind.
std::string stray_text(std::string_view cell, ColumnKind kind, std::string_view unit = {});

}  // namespace ratoon
