#include "ratoon/data/read/csv.h"

#include <algorithm>
#include <utility>

#include "ratoon/base/text.h"
#include "ratoon/data/encode/encoding.h"
#include "ratoon/data/read/csv_header.h"
#include "ratoon/data/read/csv_layout.h"
#include "ratoon/data/read/csv_records.h"
#include "ratoon/data/read/other_formats.h"
#include "ratoon/data/table/column_builder.h"
#include "ratoon/data/table/column_kinds.h"

namespace ratoon {
namespace {

constexpr size_t kChunkBytes = size_t{1} << 20;
constexpr size_t kMaxRecordBytes = size_t{1} << 26;
constexpr size_t kMaxColumns = size_t{1} << 20;

// The part of a file that is in memory and not yet used.
class Window {
 public:
  Window(const Reader& read, const std::string& encoding) : read_(read) {
    // Enough lines to judge the layout by, however long they are.
    const auto line_ends = [&] {
      return std::ranges::count_if(text, [](char c) { return c == '\n' || c == '\r'; });
    };
    do {
      extend();
    } while (!is_all && (!encoding.empty() || (line_ends() < 32 && text.size() < kMaxRecordBytes)));
    if (!encoding.empty()) hold(to_utf8(std::string(text), encoding));
    if (text.starts_with("\uFEFF")) text.remove_prefix(3);
  }

  void extend() {
    const size_t kept = text.size(), wanted = std::max(kChunkBytes, kept);
    if (kept > 0) buffer_.erase(0, text.data() - buffer_.data());
    buffer_.resize(kept + wanted + 1);
    const size_t got = read_({reinterpret_cast<uint8_t*>(&buffer_[kept]), wanted});
    is_all = got < wanted;
    buffer_.resize(kept + got);
    hold(std::move(buffer_));
  }

  std::string_view text;
  bool is_all = false;

 private:
  void hold(std::string bytes) {
    buffer_ = std::move(bytes += '\n');
    text = {buffer_.data(), buffer_.size() - 1};
  }

  const Reader& read_;
  std::string buffer_;
};

class BodyReader {
 public:
  BodyReader(const CsvLayout& layout, const ReadOptions& options)
      : layout_(layout),
        options_(options),
        line_(layout.body_line),
        header_may_repeat_(layout.width > 1 &&
                           !std::ranges::all_of(layout.header, is_number_or_date)) {
    table_.separator = layout.separator;
    table_.has_names = !layout.header.empty();
    table_.columns.resize(layout.width);
    for (size_t i = 0; i < layout.header.size(); ++i) table_.columns[i].name = layout.header[i];
    table_.settle_names();
    std::vector<bool> keeps_texts(layout.width);
    for (const std::string& name : options.text_columns) {
      if (const std::optional<size_t> index = table_.find(name)) keeps_texts[*index] = true;
    }
    std::vector<Decimal> marks(layout.width, Decimal::kPoint);
    if (const Encoding* trained = options.trained.get()) {
      for (size_t i = 0; const std::optional<size_t> place : trained->places_in(table_)) {
        if (place && trained->kinds[i] == ColumnKind::kText) keeps_texts[*place] = true;
        if (place && trained->notation(i).decimal == Decimal::kComma)
          marks[*place] = Decimal::kComma;
        // Bare numbers alone do not tell whether they are in the unit.
        if (place && !trained->notation(i).unit.empty()) keeps_texts[*place] = true;
        ++i;
      }
    }
    builders_.reserve(layout.width);
    for (size_t i = 0; i < layout.width; ++i)
      builders_.emplace_back(options, keeps_texts[i], marks[i], layout.width);
  }

  Table read(Window& window) {
    try {
      for (CsvSplitter splitter(layout_.separator); !window.text.empty() || !window.is_all;) {
        if (splitter.take(window.text, window.is_all)) {
          add_record(splitter);
          line_ += splitter.lines();
        } else if (window.is_all || window.text.size() > kMaxRecordBytes) {
          throw InputError("a quote is never closed, or the row is over {} bytes", kMaxRecordBytes);
        } else {
          window.extend();
        }
      }
    } catch (const InputError& error) {
      throw InputError("line {}: {}", line_, error.what());
    }
    return finish();
  }

  size_t empty_rows() const { return empty_rows_; }

 private:
  static bool is_empty(std::string_view cell) { return cell.empty(); }

  void add_record(const CsvSplitter& record) {
    const std::vector<std::string_view>& cells = record.cells();
    const bool has_text = !std::ranges::all_of(cells, is_empty);
    if (!has_text && (!options_.keeps_empty_rows || (cells.size() == 1 && layout_.width > 1)))
      return;
    // In a single column, a blank line is an empty cell, but not at the end of the file.
    if (record.is_blank_line()) return void(++blank_lines_);
    if (header_may_repeat_ && std::ranges::equal(cells, layout_.header)) return;
    for (; blank_lines_ > 0; --blank_lines_) add_empty_row(line_ - blank_lines_);
    has_text ? add_row(cells, line_) : add_empty_row(line_);
  }

  void add_empty_row(size_t line) {
    ++empty_rows_;
    add_row(std::vector<std::string_view>(layout_.width, ""), line);
  }

  void add_row(std::span<const std::string_view> cells, size_t line) {
    if (cells.size() < layout_.width ||
        !std::ranges::all_of(cells.subspan(layout_.width), is_empty)) {
      throw InputError("the row has {} cell{}, but the table has {} columns", cells.size(),
                       cells.size() > 1 ? "s" : "", layout_.width);
    }
    if (table_.rows == kMaxExamples) throw InputError("over {} rows, the limit", kMaxExamples);
    if (line != expected_line_) table_.line_breaks.emplace_back(table_.rows, line);
    expected_line_ = line + 1;
    for (size_t i = 0; i < builders_.size(); ++i) builders_[i].add(cells[i]);
    ++table_.rows;
  }

  // Whether the model needs a column in that place, though a few rows leave it empty.
  bool is_expected(size_t column) const {
    constexpr size_t kFewRows = 8;
    if (!options_.trained) return false;
    const size_t all = options_.trained->kinds.size();
    return column + 1 < all ||
           (column + 1 == all && (table_.rows < kFewRows || !options_.trained->target_column));
  }

  Table finish() {
    if (table_.rows == 0) throw InputError("it has a header, but no rows");
    for (size_t i = 0; i < builders_.size(); ++i) {
      const Column named = std::exchange(table_.columns[i], builders_[i].finish());
      table_.columns[i].name = named.name;
      table_.columns[i].is_unnamed = named.is_unnamed;
    }
    // A separator at the end of each line makes no column.
    for (size_t last = builders_.size() - 1; last > 0; --last) {
      const bool is_named = table_.has_names && !layout_.header[last].empty();
      if (is_named || is_expected(last) || table_.columns[last].texts != std::vector{std::string()})
        break;
      table_.columns.pop_back();
    }
    return std::move(table_);
  }

  const CsvLayout& layout_;
  const ReadOptions& options_;
  Table table_;
  std::vector<ColumnBuilder> builders_;
  size_t line_, expected_line_ = 0, blank_lines_ = 0, empty_rows_ = 0;
  bool header_may_repeat_;  // Files that were joined have it more than once. Numbers may be a row.
};

// Semicolons go with decimal commas and tabs with either mark, but a file with no commas has none.
Decimal usual_mark(const Table& table, char separator) {
  const auto has_comma = [](const std::string& text) {
    return text.find(',') != std::string::npos &&
           text.find_first_not_of("0123456789,+-") > text.size();
  };
  const bool has_commas = std::ranges::any_of(table.columns, [&](const Column& column) {
    return std::ranges::any_of(column.texts, has_comma);
  });
  if (separator == ',' || !has_commas) return Decimal::kPoint;
  return separator == ';' ? Decimal::kComma : Decimal::kAuto;
}

}  // namespace

Dataset read_csv(const Reader& read, const ReadOptions& options) {
  Window window(read, options.encoding);
  require_text_table(window.text);
  const CsvLayout layout = find_layout(window.text, window.is_all, options);
  if (layout.width > kMaxColumns) throw InputError("over {} columns, the limit", kMaxColumns);
  if (!std::ranges::all_of(layout.header, is_utf8)) {
    throw InputError("its header is not UTF-8; name its encoding, as in --encoding windows-1252");
  }
  window.text.remove_prefix(layout.body_start);
  Dataset data;
  BodyReader body(layout, options);
  data.table = body.read(window);
  if (body.empty_rows() > 0)
    data.notes.push_back(fmt::format("rows whose cells are all empty: {}", body.empty_rows()));
  settle_kinds(data.table, options, usual_mark(data.table, layout.separator));
  if (layout.is_guessed && !data.table.has_names && !options.trained) check_first_row(data.table);
  if (layout.is_guessed && data.table.has_names &&
      (options.trained || std::ranges::any_of(layout.header, is_number_or_date))) {
    data.notes.push_back(
        fmt::format("took line {} for a header; --header no makes it a row", layout.body_line - 1));
  }
  if (layout.title_lines > 0) {
    data.notes.push_back(fmt::format("skipped {} line{} above the table", layout.title_lines,
                                     layout.title_lines > 1 ? "s" : ""));
  }
  return data;
}

std::string csv_cell(std::string_view text, bool verbatim) {
  const auto has_any = [&](std::string_view marks) {
    return text.find_first_of(marks) < text.size();
  };
  const size_t start = std::min(text.find_first_not_of(" \t\r\n"), text.size());
  const std::string_view opener = text.substr(start, text.size() > start + 1 ? 1 : 0);
  // A sign alone starts numbers and labels such as -1 and +ve, which can call nothing.
  const bool is_formula =
      opener == "=" || opener == "@" || ((opener == "+" || opener == "-") && has_any("(|!"));
  std::string cell = is_formula && !verbatim ? "'" : "";
  if (!text.empty() && !has_any(",;\t\"\r\n") && text.front() != ' ' && text.back() != ' ') {
    return cell += text;
  }
  for (const char c : text) cell.append(c == '"' ? 2 : 1, c);
  return '"' + cell + '"';
}

}  // namespace ratoon
