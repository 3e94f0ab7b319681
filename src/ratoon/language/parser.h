#pragma once

#include <map>
#include <optional>

#include "ratoon/language/lexer.h"

namespace ratoon {

// What a name in the source stands for.
struct Symbol {
  enum class Kind { kConstant, kRegister, kStrand };

  Kind kind;
  int64_t value;
  Place place;
};

using Symbols = std::map<std::string, Symbol, std::less<>>;

// Reads the tokens of one line in order. Every fault throws InputError with its place.
class Parser {
 public:
  explicit Parser(const Line& line) : line_(line) {}

  bool at_end() const { return next_ == line_.size(); }
  // Of the next token, or just past the last.
  Place place() const;
  const Token* peek() const { return at_end() ? nullptr : &line_[next_]; }
  // Null, and nothing is taken, if the next token is of another kind.
  const Token* accept(Token::Kind kind);
  bool accept(std::string_view keyword);
  const Token& take();
  const Token& expect(Token::Kind kind, std::string_view what);
  void expect(std::string_view keyword);
  void expect_end() const;
  const Token& name();

  // Takes r0 to r7, or a name for one.
  std::optional<int32_t> accept_register(const Symbols& symbols);
  // An integer expression within bounds. With `one_term`, operators need brackets.
  int32_t number(const Symbols& symbols, int64_t low, int64_t high, bool one_term = false);
  int64_t expression(const Symbols& symbols) { return sum(symbols, 0); }

  [[noreturn]] void fail_expecting(std::string_view what) const;

 private:
  int64_t sum(const Symbols& symbols, size_t depth);
  int64_t product(const Symbols& symbols, size_t depth);
  int64_t term(const Symbols& symbols, size_t depth);

  const Line& line_;
  size_t next_ = 0;
};

// The number of a register that is written as r0 to r7.
std::optional<int32_t> register_number(const Token& token);

}  // namespace ratoon
