#include "ratoon/data/read/csv_layout.h"

#include <algorithm>
#include <map>
#include <set>
#include <span>

#include "ratoon/base/text.h"
#include "ratoon/data/read/csv_records.h"
#include "ratoon/data/table/cell_text.h"

namespace ratoon {
namespace {

constexpr size_t kSampledRecords = 200, kSampledCells = 50'000, kFewestRecords = 8;
constexpr size_t kMostTitleRecords = 50;

struct Record {
  std::vector<std::string> cells;
  size_t start, line, end, next_line;

  size_t filled() const { return cells.size() - std::ranges::count(cells, std::string()); }
};

// The first records that are not empty, as one separator splits them.
struct Sample {
  char separator;
  std::vector<Record> records{};
  size_t width = 0;
  double agreement = 0;  // The share of the records that have that width.

  Sample(std::string_view opening, bool is_all, char between) : separator(between) {
    CsvSplitter splitter(separator);
    std::map<size_t, size_t> widths;
    std::string_view rest = opening;
    for (size_t line = 1, cells = 0; !rest.empty() && records.size() < kSampledRecords &&
                                     (cells < kSampledCells || records.size() < kFewestRecords);) {
      const size_t start = opening.size() - rest.size();
      if (!splitter.take(rest, is_all)) break;
      Record record{{}, start, line, opening.size() - rest.size(), line + splitter.lines()};
      line = record.next_line;
      for (const std::string_view cell : splitter.cells()) record.cells.push_back(tidied(cell));
      if (record.filled() == 0) continue;
      if (record.cells.size() > 1) cells += record.cells.size();
      ++widths[record.cells.size()];
      records.push_back(std::move(record));
    }
    for (const auto& [candidate, count] : widths) {
      const double share = static_cast<double>(count) / static_cast<double>(records.size());
      if (share < agreement) continue;
      agreement = share;
      width = candidate;
    }
  }
};

Sample best_sample(std::string_view opening, bool is_all, Separator given) {
  if (given != Separator::kAuto) return {opening, is_all, ",;\t| "[static_cast<size_t>(given) - 1]};
  // A comma must do better than the others, since it also occurs within numbers and sentences.
  std::optional<Sample> best;
  const auto merit = [](const Sample& sample) { return sample.width > 1 ? sample.agreement : 0; };
  for (const char separator : {'\t', ';', '|', ','}) {
    Sample sample(opening, is_all, separator);
    if (!best || merit(sample) > merit(*best) || merit(*best) == 0) best = std::move(sample);
  }
  return std::move(*best);
}

bool is_value(const std::string& cell) {
  return parse_number(cell, Decimal::kPoint) || parse_number(cell, Decimal::kComma) ||
         parse_date(cell, DateOrder::kDayFirst) || parse_date(cell, DateOrder::kMonthFirst);
}

// Such as the 0, 1, 2 with which pandas names columns, or years.
bool counts_up(const Record& record, const std::vector<size_t>& columns) {
  std::optional<double> last;
  for (const size_t column : columns) {
    const auto number = parse_number(record.cells[column], Decimal::kPoint);
    if (!number || (last && *number != *last + 1)) return false;
    last = number;
  }
  return true;
}

// Compares each cell of the first record with the column below it.
bool is_header(std::span<const Record> records, const ReadOptions& options) {
  const Record& first = records.front();
  std::vector<const Record*> body;
  for (const Record& record : records.subspan(1)) {
    if (record.cells.size() == first.cells.size() && record.cells != first.cells) {
      body.push_back(&record);
    }
  }
  std::vector<size_t> words, values;  // Above columns of values.
  size_t recurring = 0, novel = 0;    // Above columns of text.
  for (size_t i = 0; i < first.cells.size(); ++i) {
    const std::string& top = first.cells[i];
    if (means_missing_number(top, options.missing)) continue;
    ptrdiff_t balance = 0;
    for (const Record* record : body) {
      if (means_missing_number(record->cells[i], options.missing)) continue;
      balance += is_value(record->cells[i]) ? 1 : -1;
    }
    if (balance > 0 || (balance == 0 && is_value(top))) {
      (is_value(top) ? values : words).push_back(i);
    } else {
      ++(std::ranges::any_of(body, [&](auto* r) { return r->cells[i] == top; }) ? recurring
                                                                                : novel);
    }
  }
  if (values.empty()) return words.size() + novel > recurring;
  const bool are_names = values.size() + novel + words.size() >= 3 && values.size() >= 2 &&
                         recurring == 0 && counts_up(first, values) && !body.empty() &&
                         std::ranges::none_of(body, [&](auto* r) { return counts_up(*r, values); });
  if (are_names || words.empty()) return are_names;
  if (words.size() > values.size() && recurring == 0) return true;
  throw InputError(
      "line {}: {} is not a number or date like the cells below it, but {} is; say whether this "
      "line is a header with --header yes or --header no",
      first.line, shown(first.cells[words[0]]), shown(first.cells[values[0]]));
}

std::optional<size_t> find_known_header(const Sample& sample, const ReadOptions& options) {
  std::set<std::string> keys;
  for (const std::string& name : options.column_names) keys.insert(name_key(name));
  for (size_t i = 0; i < std::min(sample.records.size(), kMostTitleRecords); ++i) {
    const auto& cells = sample.records[i].cells;
    const size_t known = std::ranges::count_if(
        cells, [&](const std::string& cell) { return keys.contains(name_key(cell)); });
    if (cells.size() == sample.width && 2 * known > keys.size()) return i;
  }
  return std::nullopt;
}

}  // namespace

CsvLayout find_layout(std::string_view opening, bool is_all, const ReadOptions& options) {
  Sample sample = best_sample(opening, is_all, options.separator);
  const std::span<Record> records = sample.records;
  if (records.empty()) throw InputError("it has no whole row; is a quote left open?");
  const size_t width = sample.width;

  // A title has fewer cells than the table, or a spreadsheet has padded it with empty ones.
  size_t first = 0, fullest = 0;
  while (records[first].cells.size() != width && records[first].filled() < width - 1 + (width == 2))
    ++first;
  for (const Record& record : records) fullest = std::max(fullest, record.filled());
  size_t full = first;
  while (2 * records[full].filled() <= std::min(fullest, width)) ++full;
  if (records[full].cells.size() + 1 == width && !is_value(records[full].cells[0])) {
    records[full].cells.emplace(records[full].cells.begin());  // R does not name its row names.
  }

  std::optional<size_t> header;
  if (options.header != Header::kNo && !options.column_names.empty())
    header = find_known_header(sample, options);
  if (!header && options.header != Header::kNo &&
      (options.header == Header::kYes || is_header(records.subspan(full), options))) {
    header = full;
  }
  if (!header) {
    while (first < full && !is_value(records[first].cells[0]) && !records[first].cells[0].empty() &&
           records[first].filled() == 1) {
      ++first;
    }
    while (first > 0 && records[first - 1].filled() > 2) --first;  // A short row, not a title.
    return {sample.separator, width, {}, records[first].start, records[first].line, first};
  }
  Record& names = records[*header];
  names.cells.resize(std::max(width, names.cells.size()));
  return {sample.separator, names.cells.size(), names.cells, names.end, names.next_line, *header};
}

}  // namespace ratoon
