#include "ratoon/data/table/column_kinds.h"

#include <algorithm>
#include <cmath>

#include "ratoon/base/text.h"
#include "ratoon/data/table/cell_text.h"

namespace ratoon {
namespace {

// A column's texts, read in one way.
struct Reading {
  std::vector<double> meanings;
  std::vector<bool> is_stray;
  size_t values = 0, strays = 0;  // Distinct ones.
};

// The two ways to read numbers, or dates.
struct Readings {
  ColumnKind kind;
  std::array<Reading, 2> ways;

  std::optional<size_t> better() const {
    if (ways[0].strays == ways[1].strays) return std::nullopt;
    return ways[1].strays < ways[0].strays;
  }
  size_t values() const { return std::max(ways[0].values, ways[1].values); }
  bool is_sound(size_t way) const { return ways[way].values > 4 * ways[way].strays; }
};

Readings read_both_ways(const Column& column, ColumnKind kind, const ReadOptions& options) {
  Readings readings{kind, {}};
  for (size_t way = 0; Reading & reading : readings.ways) {
    for (const std::string& text : column.texts) {
      const bool is_missing = means_missing_number(text, options.missing);
      const std::optional<double> value = is_missing ? std::nullopt
                                          : kind == ColumnKind::kDate
                                              ? parse_date(text, static_cast<DateOrder>(way + 1))
                                              : parse_number(text, static_cast<Decimal>(way + 1));
      reading.meanings.push_back(value.value_or(NAN));
      reading.is_stray.push_back(!value && !is_missing);
      reading.values += value.has_value();
      reading.strays += !value && !is_missing;
    }
    ++way;
  }
  return readings;
}

// The first row whose text passes, and how many do.
template <class Test>
std::pair<size_t, size_t> find_rows(const Column& column, size_t rows, Test test) {
  size_t first = 0, count = 0;
  for (size_t row = 0; row < rows; ++row) {
    if (test(column.code(row)) && count++ == 0) first = row;
  }
  return {first, count};
}

void note_ambiguity(Column& column, size_t rows, const Readings& readings) {
  const auto differs = [&](size_t code) {
    return std::islessgreater(readings.ways[0].meanings[code], readings.ways[1].meanings[code]);
  };
  if (const auto [row, count] = find_rows(column, rows, differs); count > 0) {
    column.oddity = {row, fmt::format("{} can be read in two ways; choose with {}",
                                      shown(column.texts[column.code(row)]),
                                      readings.kind == ColumnKind::kDate
                                          ? "--dates day-first or --dates month-first"
                                          : "--decimal point or --decimal comma")};
  }
}

void adopt(Column& column, size_t rows, ColumnKind kind, Reading reading) {
  column.kind = kind;
  if (reading.strays > 0) {
    const auto [row, cells] =
        find_rows(column, rows, [&](size_t i) { return reading.is_stray[i]; });
    const size_t values =
        find_rows(column, rows, [&](size_t i) { return !std::isnan(reading.meanings[i]); }).second;
    const bool are_slips = (cells == 1 && values > 1) || 10 * cells <= values ||
                           (reading.strays <= 3 && reading.values > 20);
    if (!are_slips) column.kind = ColumnKind::kText;
    if (values > 0) column.oddity = {row, stray_text(column.texts[column.code(row)], kind)};
  }
  column.meanings = std::move(reading.meanings);
}

}  // namespace

std::string stray_text(std::string_view cell, ColumnKind kind) {
  return fmt::format("{} is not a {}", shown(cell), kind == ColumnKind::kDate ? "date" : "number");
}

void settle_kinds(Table& table, const ReadOptions& options, Decimal usual_mark) {
  std::vector<std::optional<Readings>> all(table.columns.size());
  // For numbers and for dates, how many columns can be read in only the first or second way.
  std::array<std::array<size_t, 2>, 2> evidence{};
  for (size_t i = 0; i < all.size(); ++i) {
    const Column& column = table.columns[i];
    if (column.texts.empty()) continue;
    Readings& readings = all[i].emplace(read_both_ways(column, ColumnKind::kNumber, options));
    if (2 * readings.values() <= column.texts.size()) {
      Readings dates = read_both_ways(column, ColumnKind::kDate, options);
      if (dates.values() > readings.values()) readings = std::move(dates);
    }
    if (const auto way = readings.better(); way && readings.is_sound(*way)) {
      ++evidence[static_cast<size_t>(readings.kind)][*way];
    }
  }

  for (size_t i = 0; i < all.size(); ++i) {
    if (!all[i]) continue;
    Column& column = table.columns[i];
    Readings& readings = *all[i];
    const bool are_dates = readings.kind == ColumnKind::kDate;
    const auto [firsts, seconds] = evidence[static_cast<size_t>(readings.kind)];
    const size_t told =
        are_dates ? static_cast<size_t>(options.dates) : static_cast<size_t>(options.decimal);
    std::optional<size_t> way = told > 0 ? told - 1 : readings.better();
    if (!way && (firsts == 0) != (seconds == 0)) way = firsts == 0;
    if (!way && !are_dates && usual_mark != Decimal::kAuto) way = usual_mark == Decimal::kComma;
    if (!way) note_ambiguity(column, table.rows, readings);
    adopt(column, table.rows, readings.kind, std::move(readings.ways[way.value_or(0)]));
  }
}

}  // namespace ratoon
