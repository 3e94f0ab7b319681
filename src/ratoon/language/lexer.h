#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "ratoon/base/lines.h"

namespace ratoon {

// Where something stands in the source. Lines and columns count from 1.
struct Place {
  const std::string* file = nullptr;
  size_t line = 0, column = 0;
};

std::string describe(const Place& place);
// Throws InputError with "file:line:column: cause".
[[noreturn]] void fail_at(const Place& place, std::string_view cause);

struct Token {
  enum class Kind { kWord, kNumber, kText, kCharacter, kSymbol };

  Kind kind;
  std::string_view text;  // As written, with any quotes.
  Place place;

  // Keywords match in any letter case. `keyword` is in lower case.
  bool is(std::string_view keyword) const;
};

using Line = std::vector<Token>;

// Splits source text into lines of tokens, without comments. The text and the name must outlive
// the tokens.
class Lexer {
 public:
  Lexer(std::string_view text, const std::string& file) : lines_(text), file_(&file) {}

  // Reads the next line that has tokens. False at the end of the text.
  bool next_line(Line& line);

 private:
  Token read_token();
  size_t quoted_length(const Place& place) const;
  Place here() const { return {file_, lines_.number(), at_ + 1}; }

  Lines lines_;
  const std::string* file_;
  std::string_view text_;  // The line in hand.
  size_t at_ = 0;
};

// The bytes that a text or character token stands for.
std::string unquote(const Token& token);

}  // namespace ratoon
