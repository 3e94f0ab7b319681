#pragma once

#include <algorithm>
#include <optional>
#include <string_view>

namespace ratoon {

// The lines of UTF-8 text, whatever its line ends, without any byte-order mark.
class Lines {
 public:
  explicit Lines(std::string_view text) : rest_(text) {
    constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
    if (rest_.starts_with(kByteOrderMark)) rest_.remove_prefix(kByteOrderMark.size());
  }

  std::optional<std::string_view> next() {
    if (rest_.empty()) return std::nullopt;
    const std::string_view line(
        rest_.begin(), std::ranges::find_if(rest_, [](char c) { return c == '\n' || c == '\r'; }));
    rest_.remove_prefix(line.size());
    rest_.remove_prefix(rest_.starts_with("\r\n") ? 2 : rest_.empty() ? 0 : 1);
    ++number_;
    return line;
  }

  // Of the line that next() last gave, from 1.
  size_t number() const { return number_; }

 private:
  std::string_view rest_;
  size_t number_ = 0;
};

}  // namespace ratoon
