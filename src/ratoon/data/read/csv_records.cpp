#include "ratoon/data/read/csv_records.h"

#include <algorithm>

namespace ratoon {

inline const char* CsvSplitter::take_plain(const char* at) {
  const char* const first = at;
  while (!ends_cell(*at)) ++at;
  const char* last = at;
  while (last > first && is_blank(last[-1])) --last;
  cells_.emplace_back(first, last - first);
  return at;
}

const char* CsvSplitter::take_quoted(const char* at, const char* end) {
  const char* close = at + 1;
  bool has_escapes = false;
  for (;; close += 2, has_escapes = true) {
    close = std::find(close, end, '"');
    if (close == end) return nullptr;
    if (close[1] != '"') break;
  }
  const char* after = close + 1;
  while (is_blank(*after) && !ends_cell(*after)) ++after;
  if (!ends_cell(*after)) return take_plain(at);  // As in: "Big" Joe

  const std::string_view inside(at + 1, close);
  lines_ += std::ranges::count(inside, '\n');
  cells_.push_back(inside);
  has_quotes_ = true;
  if (!has_escapes) return after;
  std::string& text = unescaped_.emplace_back();
  for (size_t i = 0; i < inside.size(); i += inside[i] == '"' ? 2 : 1) text += inside[i];
  cells_.back() = text;
  return after;
}

bool CsvSplitter::take(std::string_view& text, bool is_all) {
  cells_.clear();
  unescaped_.clear();
  lines_ = 1;
  has_quotes_ = false;
  const char *at = text.data(), *const end = at + text.size();
  for (;; ++at) {
    while (is_blank(*at)) ++at;
    at = *at == '"' ? take_quoted(at, end) : take_plain(at);
    if (at == nullptr) return false;
    if (*at != separator_) break;
  }
  if (end - at < 3 && !is_all) return false;
  // Python's csv module doubles the carriage return on Windows.
  if (end - at >= 3 && std::string_view(at, 3) == "\r\r\n") ++at;
  if (at[0] == '\r' && at[1] == '\n') ++at;
  text = {std::min(at + 1, end), end};
  return true;
}

}  // namespace ratoon
