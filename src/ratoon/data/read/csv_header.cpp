#include "ratoon/data/read/csv_header.h"

#include <algorithm>
#include <cmath>
#include <set>

#include "ratoon/base/text.h"
#include "ratoon/data/encode/categories.h"
#include "ratoon/data/table/cell_text.h"
#include "ratoon/data/table/dates.h"

namespace ratoon {
namespace {

constexpr size_t kMostTitleRecords = 50;
// So many rows show what a column is like, and so many numbers in order are no accident.
constexpr size_t kTellingRows = 8, kTellingRun = 6;

using Body = std::vector<const CsvRecord*>;
using Places = std::vector<size_t>;

Body body_of(std::span<const CsvRecord> records) {
  Body body;
  const std::vector<std::string>& top = records[0].cells;
  for (const CsvRecord& record : records.subspan(1)) {
    if (record.cells.size() == top.size() && record.cells != top) body.push_back(&record);
  }
  return body;
}

std::optional<double> any_number(std::string_view cell) {
  const std::optional<double> number = parse_number(cell, Decimal::kPoint);
  return number ? number : parse_number(cell, Decimal::kComma);
}

bool is_date(const std::string& cell) {
  return parse_date(cell, DateOrder::kDayFirst) || parse_date(cell, DateOrder::kMonthFirst);
}

// Equal for values of one sort: numbers, dates, or numbers with one unit. Empty for other text.
std::string sort_of(const std::string& cell) {
  if (any_number(cell)) return "1";
  if (is_date(cell)) return "2";
  std::string_view unit = split_unit(cell).unit;
  if (unit.size() > 2 && unit.ends_with('s')) unit.remove_suffix(1);
  return std::string(unit);
}

// From each of those cells to the next. Empty unless all are numbers.
std::vector<double> steps_along(const CsvRecord& record, const Places& columns) {
  std::vector<double> steps;
  for (size_t i = 1; i < columns.size(); ++i) {
    const auto last = any_number(record.cells[columns[i - 1]]),
               next = any_number(record.cells[columns[i]]);
    if (!last || !next) return {};
    steps.push_back(*next - *last);
  }
  return steps;
}

using StepTest = bool (*)(const std::vector<double>&);
bool counts_up(const std::vector<double>& steps) {
  return std::ranges::count(steps, 1) == std::ssize(steps);
}
bool is_even(const std::vector<double>& steps) {
  constexpr double kRounding = 1e-6;
  return std::ranges::all_of(steps,
                             [&](double x) { return std::abs(x / steps[0] - 1) < kRounding; });
}
bool is_monotonic(const std::vector<double>& steps) {
  return std::ranges::all_of(steps, [&](double x) { return x * steps[0] > 0; });
}

// Whether the top record passes, and none below it.
bool only_top(const CsvRecord& top, const Body& body, const Places& columns, StepTest test) {
  const auto passes = [&](const CsvRecord* record) {
    const std::vector<double> steps = steps_along(*record, columns);
    return !steps.empty() && test(steps);
  };
  return !body.empty() && passes(&top) && std::ranges::none_of(body, passes);
}

// Whether the top lies further outside the numbers below it than those lie apart.
bool is_far(const CsvRecord& top, const Body& body, size_t column) {
  double lowest = INFINITY, highest = -INFINITY;
  for (const CsvRecord* record : body) {
    if (const std::optional<double> number = any_number(record->cells[column])) {
      lowest = std::min(lowest, *number);
      highest = std::max(highest, *number);
    }
  }
  const std::optional<double> number = any_number(top.cells[column]);
  return number && lowest < highest &&
         std::max(*number - highest, lowest - *number) > highest - lowest;
}

// The 0, 1, 2 with which pandas names the columns of an array, above fractions or many columns.
bool numbers_columns(const CsvRecord& top, const Body& body, Places columns) {
  // A target that was joined on is named 0 again.
  if (columns.size() > 2 && top.cells[columns.back()] == "0") columns.pop_back();
  const auto has_only_fractions = [&](size_t column) {
    return std::ranges::all_of(body, [&](const CsvRecord* record) {
      return std::fmod(any_number(record->cells[column]).value_or(0), 1) != 0;
    });
  };
  return columns.size() >= 2 && top.cells[columns[0]] == "0" &&
         only_top(top, body, columns, counts_up) &&
         (columns.size() >= kTellingRun || std::ranges::any_of(columns, has_only_fractions));
}

InputError ambiguous_header(size_t line, const std::string& reason) {
  return InputError(
      "line {}: {}; say whether this line is a header with --header yes or --header no", line,
      reason);
}

// Such as years or wavelengths. `novel` counts other cells that look like names.
bool are_number_names(const CsvRecord& top, const Body& body, const Places& values, size_t novel) {
  if (values.size() < 2) return false;
  const size_t hints = values.size() + novel;
  if (hints >= 3 && (only_top(top, body, values, counts_up) || numbers_columns(top, body, values)))
    return true;
  if (body.size() < kTellingRows) return false;
  if (numbers_columns(top, body, values))
    throw ambiguous_header(top.line, "0 and 1 may be numbers, or the names of columns");
  if (hints >= 4 && values.size() >= 3 && only_top(top, body, values, is_even)) return true;
  const size_t far = std::ranges::count_if(values, [&](size_t i) { return is_far(top, body, i); });
  const bool are_far = values.size() >= 3 && 3 * far >= 2 * values.size();
  if ((are_far || (novel > 0 && values.size() >= kTellingRun)) &&
      only_top(top, body, values, is_monotonic)) {
    return true;
  }
  if (are_far) throw ambiguous_header(top.line, "its numbers are far from all those below them");
  return false;
}

// Compares each cell of the top record with the column below it.
bool differs_from_body(const CsvRecord& top, const Body& body, const ReadOptions& options) {
  Places words, values;             // Above columns of values.
  size_t recurring = 0, novel = 0;  // Above columns of text.
  for (size_t i = 0; i < top.cells.size(); ++i) {
    const std::string& cell = top.cells[i];
    if (means_missing_number(cell, options.missing)) continue;
    std::map<std::string, size_t> sorts;
    size_t filled = 0;
    for (const CsvRecord* record : body) {
      if (means_missing_number(record->cells[i], options.missing)) continue;
      ++sorts[sort_of(record->cells[i])];
      ++filled;
    }
    const std::string own = sort_of(cell);
    const auto is_most = [&](const auto& sort) {
      return !sort.first.empty() && 2 * sort.second > filled;
    };
    if (!own.empty() && 2 * sorts[own] >= filled && (filled > 0 || is_number_or_date(cell))) {
      values.push_back(i);
    } else if (std::ranges::any_of(sorts, is_most)) {
      // A bare number may stand among those with a unit.
      (own == "1" && 2 * sorts["2"] <= filled ? values : words).push_back(i);
    } else {
      ++(std::ranges::any_of(body, [&](auto* r) { return r->cells[i] == cell; }) ? recurring
                                                                                 : novel);
    }
  }
  if (values.empty()) return words.size() + novel > recurring;
  if (recurring == 0 &&
      (words.size() > values.size() || are_number_names(top, body, values, novel + words.size()))) {
    return true;
  }
  if (words.empty()) return false;
  throw ambiguous_header(
      top.line, fmt::format("{} is not a number or date like the cells below it, but {} is",
                            shown(top.cells[words[0]]), shown(top.cells[values[0]])));
}

// How a record's cells suit the model's columns in their order. Missing cells do not count.
struct Fit {
  Places values;      // Numbers and dates, where those belong.
  size_t words = 0;   // Other text in their place.
  size_t seen = 0;    // Categories.
  size_t unseen = 0;  // Other text, where training had hardly any.
};

std::optional<Fit> fit_of(const CsvRecord& record, const ReadOptions& options) {
  constexpr double kHardlyAny = 0.05;
  const Encoding& trained = *options.trained;
  size_t width = record.cells.size();
  if (width == trained.kinds.size() + 1 && record.cells.back().empty()) --width;
  const auto places = trained.places_in({.columns = std::vector<Column>(width)});
  Fit fit;
  for (const auto& [column, inputs] : trained.inputs_by_column()) {
    if (!places[column]) return std::nullopt;
    const std::string& cell = record.cells[*places[column]];
    if (trained.kinds[column] == ColumnKind::kText) {
      if (means_missing(cell, options.missing)) continue;
      const auto rare = trained.rare_shares.find(column);
      if (CategoryFinder(trained, inputs).find(cell)) {
        ++fit.seen;
      } else if (rare == trained.rare_shares.end() || rare->second < kHardlyAny) {
        ++fit.unseen;
      }
    } else if (!means_missing_number(cell, options.missing)) {
      const bool fits =
          trained.kinds[column] == ColumnKind::kDate
              ? is_date(cell)
              : any_number(cell) ||
                    (!trained.notation(column).unit.empty() &&
                     any_number(split_unit(cell).number)) ||
                    (trained.is_truth(trained.inputs[inputs[0]]) && parse_truth(cell));
      fits ? fit.values.push_back(*places[column]) : void(++fit.words);
    }
  }
  return fit;
}

// Nothing if the model cannot tell.
std::optional<bool> is_header_for_model(const CsvRecord& top, const Body& body,
                                        const ReadOptions& options) {
  const std::optional<Fit> fit = fit_of(top, options);
  if (!fit) return std::nullopt;
  const bool has_data = fit->seen > 0 || !fit->values.empty();
  if (fit->words > 0) return has_data ? std::nullopt : std::optional(true);
  if (has_data) {
    if (fit->seen > 0 || !numbers_columns(top, body, fit->values)) return false;
    if (fit->values.size() > 2 || body.size() >= kTellingRows) return true;
    throw ambiguous_header(top.line, "0 and 1 may be numbers, or the names of columns");
  }
  const std::optional<Fit> next = body.empty() ? std::nullopt : fit_of(*body[0], options);
  const bool had_header = !options.trained->names.empty();
  if (!next || next->unseen > 0 || fit->unseen < (had_header ? 1 : 2)) return false;
  if (body.size() >= kTellingRows) return true;
  throw ambiguous_header(top.line, "it has none of the model's categories or column names");
}

}  // namespace

size_t CsvRecord::filled() const { return cells.size() - std::ranges::count(cells, std::string()); }

bool is_number_or_date(const std::string& cell) { return any_number(cell) || is_date(cell); }

std::optional<size_t> find_known_header(std::span<const CsvRecord> records, size_t width,
                                        const ReadOptions& options) {
  std::set<std::string> keys;
  for (const std::string& name : options.column_names) keys.insert(name_key(name));
  for (size_t i = 0; i < std::min(records.size(), kMostTitleRecords); ++i) {
    std::set<std::string> found;
    bool has_word = false;
    for (const std::string& cell : records[i].cells) {
      if (!keys.contains(name_key(cell))) continue;
      found.insert(name_key(cell));
      has_word = has_word || !any_number(cell);
    }
    // A row may well hold some of the numbers that name columns, and further down even all.
    const bool is_known = has_word ? 2 * found.size() > keys.size()
                                   : found.size() == keys.size() && !keys.empty() &&
                                         (i == 0 || !any_number(records[i - 1].cells[0]));
    if (records[i].cells.size() == width && is_known) return i;
  }
  return std::nullopt;
}

bool suits_model(std::span<const CsvRecord> records, const ReadOptions& options) {
  const std::optional<Fit> fit = records.empty() ? std::nullopt : fit_of(records.back(), options);
  return fit && fit->words == 0 && fit->seen + fit->values.size() > 0;
}

bool is_header(std::span<const CsvRecord> records, const ReadOptions& options) {
  const Body body = body_of(records);
  const std::optional<bool> verdict =
      options.trained ? is_header_for_model(records[0], body, options) : std::nullopt;
  return verdict ? *verdict : differs_from_body(records[0], body, options);
}

void check_first_row(const Table& table) {
  constexpr size_t kCommon = 5;
  std::optional<std::string> name;
  for (const Column& column : table.columns) {
    if (column.kind != ColumnKind::kText) continue;
    std::vector<size_t> counts(column.texts.size());
    for (size_t row = 0; row < table.rows; ++row) ++counts[column.code(row)];
    const std::string& first = column.texts[column.code(0)];
    if (counts[column.code(0)] > 1 || means_missing(first, {})) return;
    if (counts.size() > 2 &&
        std::ranges::count_if(counts, [](size_t n) { return n < kCommon; }) == 1)
      name = first;
  }
  if (!name) return;
  throw ambiguous_header(table.line_breaks.front().second,
                         shown(*name) + " occurs nowhere else, unlike the texts below it");
}

}  // namespace ratoon
