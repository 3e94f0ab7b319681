#pragma once

// Pieces of C99. In all of it, `$` stands for the user's prefix and `$$` for that in capitals.

#include <fmt/format.h>

#include <span>
#include <string>
#include <vector>

namespace ratoon {

// A string literal. It is also safe inside a comment, and has no `$`.
std::string c_string(std::string_view text);
// Exact literals.
std::string c_float(float value);
std::string c_double(double value);

// `declaration = {items};` over as many lines as it takes.
std::string c_array(std::string_view declaration, const std::vector<std::string>& items);

template <class Range, class Write>
std::vector<std::string> c_items(const Range& values, Write write) {
  std::vector<std::string> items;
  items.reserve(std::size(values));
  for (const auto& value : values) items.push_back(write(value));
  return items;
}
template <class Range, class Write>
std::string c_array(std::string_view declaration, const Range& values, Write write) {
  return c_array(declaration, c_items(values, write));
}
inline constexpr auto kCInteger = [](auto value) { return std::to_string(value); };

// A function that is written out only if it is called, since compilers warn of unused ones.
struct CHelper {
  std::string_view name, code;
};
// Puts before `code` the helpers that it calls. A helper may call those before it.
std::string with_helpers(std::span<const CHelper> helpers, std::string code);

// Statements, indented by their braces.
class CBlock {
 public:
  template <class... Args>
  void line(fmt::format_string<Args...> format, Args&&... args) {
    add(fmt::format(format, std::forward<Args>(args)...));
  }
  const std::string& text() const { return text_; }

 private:
  void add(std::string_view statement);

  std::string text_;
  size_t depth_ = 0;
};

}  // namespace ratoon
