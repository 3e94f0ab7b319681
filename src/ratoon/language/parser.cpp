#include "ratoon/language/parser.h"

#include <fmt/format.h>

#include <charconv>

#include "ratoon/machine/opcodes.h"
#include "ratoon/machine/operations.h"

namespace ratoon {
namespace {

constexpr size_t kMaxExpressionDepth = 200;

int64_t checked(scalar::Exact value, const Place& place) {
  if (value != static_cast<int64_t>(value)) fail_at(place, "the value does not fit 64 bits");
  return static_cast<int64_t>(value);
}

int64_t number_in(const Token& token) {
  std::string_view digits = token.text;
  const bool is_hex = digits.starts_with("0x") || digits.starts_with("0X");
  if (is_hex) digits.remove_prefix(2);
  int64_t value = 0;
  const auto [end, error] = std::from_chars(digits.begin(), digits.end(), value, is_hex ? 16 : 10);
  if (error != std::errc() || end != digits.end()) {
    fail_at(token.place, fmt::format("'{}' is not a number that fits 64 bits", token.text));
  }
  return value;
}

}  // namespace

std::optional<int32_t> register_number(const Token& token) {
  const std::string_view text = token.text;
  if (text.size() != 2 || (text[0] != 'r' && text[0] != 'R')) return std::nullopt;
  if (static_cast<size_t>(text[1] - '0') >= kRegisterCount) return std::nullopt;
  return text[1] - '0';
}

Place Parser::place() const {
  if (!at_end()) return line_[next_].place;
  Place end = line_.back().place;
  end.column += line_.back().text.size();
  return end;
}

void Parser::fail_expecting(std::string_view what) const {
  fail_at(place(), at_end() ? fmt::format("expected {} before the end of the line", what)
                            : fmt::format("expected {}, not '{}'", what, line_[next_].text));
}

const Token* Parser::accept(Token::Kind kind) {
  return !at_end() && line_[next_].kind == kind ? &take() : nullptr;
}

bool Parser::accept(std::string_view keyword) {
  if (at_end() || !line_[next_].is(keyword)) return false;
  ++next_;
  return true;
}

const Token& Parser::take() { return line_[next_++]; }

const Token& Parser::expect(Token::Kind kind, std::string_view what) {
  const Token* token = accept(kind);
  if (token == nullptr) fail_expecting(what);
  return *token;
}

void Parser::expect(std::string_view keyword) {
  if (!accept(keyword)) fail_expecting(fmt::format("'{}'", keyword));
}

void Parser::expect_end() const {
  if (!at_end()) fail_expecting("the end of the line");
}

const Token& Parser::name() {
  if (!at_end() && (peek()->text.starts_with('.') || register_number(*peek()))) {
    fail_expecting("a name");
  }
  return expect(Token::Kind::kWord, "a name");
}

std::optional<int32_t> Parser::accept_register(const Symbols& symbols) {
  if (at_end()) return std::nullopt;
  std::optional<int32_t> number = register_number(*peek());
  if (const auto named = symbols.find(peek()->text);
      named != symbols.end() && named->second.kind == Symbol::Kind::kRegister) {
    number = named->second.value;
  }
  if (number) ++next_;
  return number;
}

int32_t Parser::number(const Symbols& symbols, int64_t low, int64_t high, bool one_term) {
  const Place start = place();
  const int64_t value = one_term ? term(symbols, 0) : sum(symbols, 0);
  if (value < low || value > high) {
    fail_at(start,
            fmt::format("{} is out of range here; it must be from {} to {}", value, low, high));
  }
  return static_cast<int32_t>(value);
}

int64_t Parser::sum(const Symbols& symbols, size_t depth) {
  for (int64_t value = product(symbols, depth);;) {
    const Place at = place();
    const int sign = accept("+") ? 1 : accept("-") ? -1 : 0;
    if (sign == 0) return value;
    value = checked(value + scalar::Exact{sign} * product(symbols, depth), at);
  }
}

int64_t Parser::product(const Symbols& symbols, size_t depth) {
  int64_t value = term(symbols, depth);
  while (!at_end() && (peek()->is("*") || peek()->is("/") || peek()->is("%"))) {
    const Token& sign = take();
    const scalar::Exact other = term(symbols, depth);
    if (other == 0 && !sign.is("*")) fail_at(sign.place, "division by zero");
    value = checked(sign.is("*")   ? value * other
                    : sign.is("/") ? value / other
                                   : value % other,
                    sign.place);
  }
  return value;
}

int64_t Parser::term(const Symbols& symbols, size_t depth) {
  const Place start = place();
  if (depth > kMaxExpressionDepth) {
    fail_at(start, fmt::format("the expression is nested over {} deep", kMaxExpressionDepth));
  }
  if (accept("-")) return checked(-scalar::Exact{term(symbols, depth + 1)}, start);
  if (accept("+")) return term(symbols, depth + 1);
  if (accept("(")) {
    const int64_t value = sum(symbols, depth + 1);
    expect(")");
    return value;
  }
  if (const Token* token = accept(Token::Kind::kNumber)) return number_in(*token);
  if (const Token* token = accept(Token::Kind::kCharacter)) {
    const std::string bytes = unquote(*token);
    if (bytes.size() != 1) fail_at(start, "single quotes must hold exactly one byte");
    return static_cast<uint8_t>(bytes[0]);
  }
  if (at_end() || register_number(*peek())) fail_expecting("a number");
  const Token& word = expect(Token::Kind::kWord, "a number");
  const auto found = symbols.find(word.text);
  if (found == symbols.end()) fail_at(start, fmt::format("'{}' is not defined", word.text));
  if (found->second.kind != Symbol::Kind::kConstant) {
    fail_at(start, fmt::format("'{}' names a register or a strand, not a number", word.text));
  }
  return found->second.value;
}

}  // namespace ratoon
