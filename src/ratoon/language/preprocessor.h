#pragma once

#include <deque>
#include <functional>
#include <map>

#include "ratoon/base/files.h"
#include "ratoon/language/lexer.h"

namespace ratoon {

// Above the disassembly of the longest program.
inline constexpr size_t kMaxSourceBytes = size_t{1} << 30;

// Follows includes and expands macros, and hands every other line on. Tokens stay valid for as
// long as this object and the text that it was given.
class Preprocessor {
 public:
  explicit Preprocessor(std::function<void(const Line&)> receive) : receive_(std::move(receive)) {}

  // `path` names the text in messages, and includes are looked for beside it.
  void read(std::string_view text, const Path& path) { read(text, path, 0); }

 private:
  struct Macro {
    std::vector<std::string_view> parameters;
    std::vector<Line> body;
  };

  void read(std::string_view text, const Path& path, size_t depth);
  void handle(const Line& line, size_t depth);
  void define_macro(const Line& heading, Lexer& lexer);
  void include(const Line& line, size_t depth);
  void expand(const Macro& macro, const Line& call, size_t depth);
  void count_expansion(size_t amount, const Place& place);

  std::function<void(const Line&)> receive_;
  std::map<std::string_view, Macro> macros_;
  std::deque<std::string> file_names_;
  std::deque<Bytes> included_texts_;
  size_t expansion_ = 0;
};

}  // namespace ratoon
