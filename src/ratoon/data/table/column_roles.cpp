#include "ratoon/data/table/column_roles.h"

#include <algorithm>
#include <cmath>
#include <set>

#include "ratoon/base/text.h"
#include "ratoon/data/table/cell_text.h"

namespace ratoon {
namespace {

// Numbers that count up within these are years.
constexpr double kFirstLikelyYear = 1500, kLastLikelyYear = 2200;
// Up to so many distinct texts lose nothing as categories, whatever they mean.
constexpr size_t kFewTexts = 20;
// Numbers before more words than these are addresses or the like.
constexpr size_t kMostUnits = 8;

bool is_named_as_identifier(const std::string& name) {
  constexpr std::string_view kNames[] = {"id", "index", "row", "rownumber", "key", "column1"};
  const std::string lower = ascii_lower(name);
  return std::ranges::count(kNames, name_key(name)) > 0 || lower.ends_with("_id") ||
         lower.ends_with(" id") || name.ends_with("Id") || name.ends_with("ID");
}

// The index of joined frames starts anew with each.
bool mostly_counts_up(const Column& column, size_t rows) {
  if (column.kind != ColumnKind::kNumber) return false;
  size_t steps = 0;
  for (size_t row = 1; row < rows; ++row) steps += column.number(row) == column.number(row - 1) + 1;
  return 2 * steps > rows;
}

std::vector<std::string_view> digit_runs(std::string_view text) {
  std::vector<std::string_view> runs;
  while (!text.empty())
    is_digit(text[0]) ? runs.push_back(take_digits(text)) : text.remove_prefix(1);
  return runs;
}

// Such as 2019-W05, 5. März 2019 or 25:10:03. Codes such as 2019-0417 have longer parts.
bool looks_like_date(std::string_view text) {
  constexpr ptrdiff_t kMostLetters = 24;
  const std::vector<std::string_view> runs = digit_runs(text);
  if (runs.size() < 2 || std::ranges::count_if(text, is_letter) > kMostLetters) return false;
  size_t years = 0, others = 0;
  for (const std::string_view run : runs) {
    const bool is_fraction = run.data() > text.data() && run.data()[-1] == '.';
    const bool starts_as_year = run.starts_with("19") || run.starts_with("20");
    // As in 20190305T1030.
    if (run.size() == 8 && starts_as_year && text.size() > 8 && (text[8] == 'T' || text[8] == ' '))
      return is_digit(text.back()) || text.back() == 'Z';
    if (run.size() == 4 && starts_as_year && years == 0) {
      ++years;
    } else if (run.size() > 2 && !is_fraction) {
      ++others;
    }
  }
  const bool has_time = text.find(':') != std::string_view::npos && is_digit(text[0]);
  return (years == 1 || has_time) && others <= (years == 1 && has_time ? 1 : 0);
}

// Such as 150 lb, <0.5, USD 12.50, 1h 30m or 120/80. It adds the words around the number.
bool looks_like_amount(std::string_view text, std::set<std::string_view>& units) {
  const std::vector<std::string_view> runs = digit_runs(text);
  if (runs.empty()) return false;
  const auto is_number = [](std::string_view part) {
    return parse_number(part, Decimal::kPoint) || parse_number(part, Decimal::kComma);
  };
  if (take_front(text, {"<=", ">=", "<", ">", "≤", "≥", "~", "≈", "±"})) take_front(text, {" "});
  if (text.ends_with('+')) text.remove_suffix(1);
  if (is_number(text)) return true;
  const bool has_fraction = runs.size() > 1;
  if (const auto [number, unit] = split_unit(text); !unit.empty() && is_number(number)) {
    const bool is_seat = unit.size() == 1 && unit[0] >= 'A' && unit[0] <= 'Z' && !has_fraction;
    units.insert(unit);
    return !is_seat;
  }
  constexpr size_t kLongestCurrency = 4;
  const std::string_view before = text.substr(0, runs[0].begin() - text.begin());
  if (!before.empty()) {
    if (before.size() > kLongestCurrency || before == "v" || before.ends_with('-')) return false;
    units.insert(before);
    const bool is_code = before.size() == 1;  // As in E11.9.
    return !is_code &&
           (has_fraction || !is_letter(before[0]) || before.find('$') < before.size()) &&
           is_number(text.substr(before.size()));
  }
  return runs.size() == 2 && runs[0].size() <= 3 && runs[1].size() <= 3 &&
         text.find_first_of(" '/") != std::string_view::npos;
}

}  // namespace

std::vector<size_t> index_columns(const Table& table) {
  std::vector<size_t> indices;
  for (size_t i = 0; i < table.columns.size() && table.has_names; ++i) {
    const Column& column = table.columns[i];
    const std::string& name = column.name;
    // Reading a file whose index has no name gives it one, and so does reset_index().
    if ((column.is_unnamed && indices.size() == i) || name.starts_with("Unnamed: 0") ||
        name.starts_with("__index_level_") ||
        ((name == "index" || name == "level_0") && mostly_counts_up(column, table.rows))) {
      indices.push_back(i);
    }
  }
  return indices;
}

bool numbers_identify(const Table& table, const Column& column, std::span<const double> sorted) {
  const bool are_years = (sorted.front() >= kFirstLikelyYear && sorted.back() <= kLastLikelyYear) ||
                         name_key(column.name).find("year") != std::string::npos;
  const bool counts_rows =
      !are_years && sorted.back() - sorted.front() < 2.0 * static_cast<double>(table.rows);
  if (!(counts_rows || is_named_as_identifier(column.name)) || !column.notation.unit.empty() ||
      (!column.texts.empty() && column.texts.size() < table.rows) ||
      std::ranges::any_of(sorted, [](double x) { return x != std::floor(x); })) {
    return false;
  }
  std::vector<double> all(table.rows);
  column.read(0, all);
  if (std::erase_if(all, [](double x) { return std::isnan(x); }) > 0) return false;
  std::ranges::sort(all);
  return std::ranges::adjacent_find(all) == all.end();
}

void require_real_text(const Table& table, const Column& column) {
  constexpr size_t kMostJudged = 1000;
  if (column.is_declared || column.texts.size() <= kFewTexts || is_named_as_identifier(column.name))
    return;
  const size_t count = std::min(column.texts.size(), kMostJudged);
  size_t dates = 0, amounts = 0;
  std::set<std::string_view> units;
  for (const std::string& text : std::span(column.texts).first(count)) {
    dates += looks_like_date(text);
    amounts += looks_like_amount(text, units);
  }
  const bool are_dates = 10 * dates >= 9 * count;
  if (!are_dates && (10 * amounts < 9 * count || units.size() > kMostUnits)) return;
  size_t row = column.oddity ? column.oddity->row : 0;
  while (row + 1 < table.rows && means_missing_number(column.texts[column.code(row)], {})) ++row;
  throw InputError(
      "{}, column {}: {} cannot be read, though the column seems to hold {}; write them {}, or "
      "name "
      "the column in --categories or --drop",
      table.place(row), shown(column.name), shown(column.texts[column.code(row)]),
      are_dates ? "dates or times" : "amounts",
      are_dates ? "as in 2026-03-14 15:09" : "as plain numbers, or all with one unit");
}

}  // namespace ratoon
