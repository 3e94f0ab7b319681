#include "ratoon/language/lexer.h"

#include <algorithm>
#include <charconv>

#include "ratoon/base/error.h"

namespace ratoon {
namespace {

char lower(char c) { return c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c; }
bool is_digit(char c) { return c >= '0' && c <= '9'; }
bool is_in_word(char c) { return is_digit(c) || c == '_' || (lower(c) >= 'a' && lower(c) <= 'z'); }
bool is_one_of(char c, std::string_view set) { return set.find(c) != std::string_view::npos; }

}  // namespace

std::string describe(const Place& place) {
  return fmt::format("{}:{}:{}", *place.file, place.line, place.column);
}

void fail_at(const Place& place, std::string_view cause) {
  throw InputError("{}: {}", describe(place), cause);
}

bool Token::is(std::string_view keyword) const {
  return std::ranges::equal(text, keyword, {}, lower);
}

bool Lexer::next_line(Line& line) {
  line.clear();
  while (line.empty()) {
    const std::optional<std::string_view> text = lines_.next();
    if (!text) return false;
    text_ = *text;
    for (at_ = 0;
         (at_ = text_.find_first_not_of(" \t\f", at_)) < text_.size() && text_[at_] != ';';) {
      line.push_back(read_token());
    }
  }
  return true;
}

size_t Lexer::quoted_length(const Place& place) const {
  bool escaped = false;
  for (size_t i = at_ + 1; i < text_.size(); ++i) {
    if (!escaped && text_[i] == text_[at_]) return i + 1 - at_;
    escaped = !escaped && text_[i] == '\\';
  }
  fail_at(place, "the closing quote is missing");
}

Token Lexer::read_token() {
  const Place place = here();
  const char first = text_[at_];
  Token::Kind kind = Token::Kind::kSymbol;
  size_t length = 1;
  if (first == '.' || is_in_word(first)) {
    kind = is_digit(first) ? Token::Kind::kNumber : Token::Kind::kWord;
    while (at_ + length < text_.size() && is_in_word(text_[at_ + length])) ++length;
  } else if (first == '"' || first == '\'') {
    kind = first == '"' ? Token::Kind::kText : Token::Kind::kCharacter;
    length = quoted_length(place);
  } else if (!is_one_of(first, "+-*/%(),@=")) {
    fail_at(place, first > ' ' && first <= '~'
                       ? fmt::format("unexpected character '{}'", first)
                       : fmt::format("unexpected byte 0x{:02x}; outside comments and quotes, a "
                                     "source file is ASCII, saved as UTF-8",
                                     static_cast<uint8_t>(first)));
  }
  at_ += length;
  return {kind, text_.substr(at_ - length, length), place};
}

std::string unquote(const Token& token) {
  constexpr std::string_view kEscapes = "ntr0\\\"'", kMeanings("\n\t\r\0\\\"'", kEscapes.size());
  const std::string_view inside = token.text.substr(1, token.text.size() - 2);
  std::string bytes;
  for (size_t i = 0; i < inside.size(); ++i) {
    if (inside[i] != '\\') {
      bytes += inside[i];
    } else if (const size_t known = kEscapes.find(inside[++i]); known != std::string_view::npos) {
      bytes += kMeanings[known];
    } else {
      const std::string_view digits = inside.substr(i + 1, 2);
      uint8_t value = 0;
      if (inside[i] != 'x' || digits.size() != 2 ||
          std::from_chars(digits.begin(), digits.end(), value, 16).ptr != digits.end()) {
        fail_at(token.place, R"(unknown escape; there are \n \t \r \0 \\ \" \' and \xHH)");
      }
      bytes += static_cast<char>(value);
      i += digits.size();
    }
  }
  return bytes;
}

}  // namespace ratoon
