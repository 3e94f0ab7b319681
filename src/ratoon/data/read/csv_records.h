#pragma once

#include <deque>
#include <string>
#include <vector>

namespace ratoon {

// Splits text into records and cells. Any line end will do, quotes are as in RFC 4180, and blanks
// around a cell are dropped.
class CsvSplitter {
 public:
  explicit CsvSplitter(char separator) : separator_(separator) {}

  // Takes one record off `text`, which must be followed in memory by a line feed. It returns false
  // and takes nothing if the record may go on past the text's end. With `is_all` that means that a
  // quote is never closed.
  bool take(std::string_view& text, bool is_all);

  // Of the last record. They point into the text, or into this object.
  const std::vector<std::string_view>& cells() const { return cells_; }
  size_t lines() const { return lines_; }
  // Whether it has neither a separator nor quotes, nor anything else.
  bool is_blank_line() const { return cells_.size() == 1 && cells_[0].empty() && !has_quotes_; }

 private:
  bool is_blank(char c) const { return c == ' ' || (c == '\t' && separator_ != '\t'); }
  bool ends_cell(char c) const { return c == separator_ || c == '\n' || c == '\r'; }
  // These two return where the cell ends. Null is for a quote that is still open at `end`.
  const char* take_plain(const char* at);
  const char* take_quoted(const char* at, const char* end);

  char separator_;
  std::vector<std::string_view> cells_;
  std::deque<std::string> unescaped_;
  size_t lines_ = 0;
  bool has_quotes_ = false;
};

}  // namespace ratoon
