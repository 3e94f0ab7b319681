#include "ratoon/data/table/cell_text.h"

#include <algorithm>
#include <charconv>
#include <cmath>

#include "ratoon/base/text.h"

namespace ratoon {
namespace {

constexpr size_t kLongestNumber = 400;
constexpr size_t kLongestUnit = 16;

bool take_back(std::string_view& text, std::initializer_list<std::string_view> choices) {
  const auto* found = std::ranges::find_if(choices, [&](auto c) { return text.ends_with(c); });
  if (found != choices.end()) text.remove_suffix(found->size());
  return found != choices.end();
}

std::optional<double> parse_plain(std::string_view text) {
  double value = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
  if (error != std::errc() || end != text.end() || std::isnan(value)) return std::nullopt;
  return value;
}

// Without sign or unit.
std::optional<double> parse_amount(std::string_view text, Decimal mark) {
  const bool by_comma = mark == Decimal::kComma;
  std::string plain(take_digits(text));
  const bool may_group = !plain.empty() && plain.size() <= 3 && plain[0] != '0';
  while (may_group && take_front(text, {by_comma ? "." : ",", " ", "'", "’", "\u00A0", "\u202F"})) {
    const std::string_view group = take_digits(text);
    if (group.size() != 3) return std::nullopt;
    plain += group;
  }
  if (take_front(text, {by_comma ? "," : "."})) plain += '.';
  if (text.find('.') != std::string_view::npos || text.starts_with('-')) return std::nullopt;
  return parse_plain(plain += text);
}

// Digits occur only as a power, as in kg/m2.
bool is_unit(std::string_view text) {
  if (text.size() > 1 && (text.back() == '2' || text.back() == '3')) text.remove_suffix(1);
  return !text.empty() && text.size() <= kLongestUnit && std::ranges::none_of(text, is_digit) &&
         (is_letter(text[0]) || text[0] == '"' || text[0] == '/' || (text[0] & 0x80) != 0);
}

}  // namespace

bool take_front(std::string_view& text, std::initializer_list<std::string_view> choices) {
  const auto* found = std::ranges::find_if(choices, [&](auto c) { return text.starts_with(c); });
  if (found != choices.end()) text.remove_prefix(found->size());
  return found != choices.end();
}

std::string_view take_digits(std::string_view& text) {
  const std::string_view digits(text.begin(), std::ranges::find_if_not(text, is_digit));
  text.remove_prefix(digits.size());
  return digits;
}

bool means_missing(std::string_view text, const std::vector<std::string>& further_words) {
  return (text.size() <= 4 && std::ranges::count(kMissingWords, ascii_lower(text)) > 0) ||
         std::ranges::count(further_words, text) > 0;
}

bool means_missing_number(std::string_view text, const std::vector<std::string>& further_words) {
  constexpr std::string_view kWords[] = {"-", "--", "–", "—", ".", "none", "nat", "<na>", "\\n"};
  return means_missing(text, further_words) ||
         (text.size() <= 4 && std::ranges::count(kWords, ascii_lower(text)) > 0);
}

std::optional<double> parse_number(std::string_view text, Decimal mark) {
  if (text.size() > kLongestNumber) return std::nullopt;
  if (mark != Decimal::kComma) {
    if (const std::optional<double> value = parse_plain(text)) return value;
  }
  const std::initializer_list<std::string_view> currencies = {"$", "€", "£", "¥", "₹"};
  const auto take_sign = [&] { return take_front(text, {"-", "−"}); };
  bool is_negative = text.ends_with(')') && take_front(text, {"("}) && take_back(text, {")"});
  is_negative = is_negative || (!take_front(text, {"+"}) && take_sign());
  if (take_front(text, currencies)) {
    take_front(text, {" ", "\u00A0"});
    is_negative = is_negative || take_sign();
  }
  const bool is_percent = take_back(text, {"%"});
  if (is_percent || take_back(text, currencies)) take_back(text, {" ", "\u00A0", "\u202F"});
  const std::optional<double> amount = parse_amount(text, mark);
  if (!amount) return std::nullopt;
  return (is_negative ? -*amount : *amount) / (is_percent ? 100 : 1);
}

Quantity split_unit(std::string_view text) {
  std::string_view rest = text;
  take_front(rest, {"-", "+", "−"});
  take_front(rest, {"$", "€", "£", "¥", "₹", ".", ","});
  size_t end = 0;
  while (!take_digits(rest).empty()) {
    end = text.size() - rest.size();
    take_front(rest,
               {".", ",", " ", "'", "’", "\u00A0", "\u202F", "e-", "e+", "E-", "E+", "e", "E"});
  }
  rest = text.substr(end);
  take_front(rest, {" ", "\u00A0", "\u202F"});
  return end > 0 && is_unit(rest) ? Quantity{text.substr(0, end), rest} : Quantity{text, {}};
}

bool is_same_unit(std::string_view a, std::string_view b) {
  if (a.size() > b.size()) std::swap(a, b);
  // The s of "ms" is no plural.
  return a == b ||
         (a.size() > 1 && b.size() == a.size() + 1 && b.starts_with(a) && b.back() == 's');
}

std::optional<double> parse_quantity(std::string_view text, const Notation& notation) {
  if (notation.unit.empty()) return parse_number(text, notation.decimal);
  const auto [number, unit] = split_unit(text);
  if (is_same_unit(unit, notation.unit)) return parse_number(number, notation.decimal);
  // A bare number is taken to be in the unit, but 900 beside 1.2k is not.
  constexpr std::string_view kMultiples[] = {"k", "K", "M", "B", "bn", "mn"};
  const std::optional<double> bare = parse_number(text, notation.decimal);
  return bare == 0 || std::ranges::count(kMultiples, notation.unit) == 0 ? bare : std::nullopt;
}

std::optional<bool> parse_truth(std::string_view text) {
  if (text.size() > std::string_view("false").size()) return std::nullopt;
  take_back(text, {".0", ",0"});
  const auto* found = std::ranges::find(kTruthWords, ascii_lower(text));
  if (found == kTruthWords.end()) return std::nullopt;
  return (found - kTruthWords.begin()) % 2 == 1;
}

}  // namespace ratoon
