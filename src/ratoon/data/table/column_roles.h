#pragma once

// Columns that are not what their kind suggests. Like a kind, this is a property of the file, so
// all rows count.

#include "ratoon/data/table/table.h"

namespace ratoon {

// Those that pandas or R wrote for a frame's index.
std::vector<size_t> index_columns(const Table& table);

// Whole numbers that all differ, and that either count the rows or are named as an identifier.
// `sorted` is a sample with both ends.
bool numbers_identify(const Table& table, const Column& column, std::span<const double> sorted);

// Throws InputError if the texts are amounts or dates in a form that cannot be read.
void require_real_text(const Table& table, const Column& column);

}  // namespace ratoon
