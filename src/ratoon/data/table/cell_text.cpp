#include "ratoon/data/table/cell_text.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <ctime>
#include <span>

#include "ratoon/base/text.h"

namespace ratoon {
namespace {

constexpr size_t kLongestNumber = 400;
constexpr size_t kLongestDate = 48;
constexpr double kSecondsPerDay = 86400;

bool is_digit(char c) { return c >= '0' && c <= '9'; }

bool take_front(std::string_view& text, std::initializer_list<std::string_view> choices) {
  const auto* found = std::ranges::find_if(choices, [&](auto c) { return text.starts_with(c); });
  if (found != choices.end()) text.remove_prefix(found->size());
  return found != choices.end();
}

bool take_back(std::string_view& text, std::initializer_list<std::string_view> choices) {
  const auto* found = std::ranges::find_if(choices, [&](auto c) { return text.ends_with(c); });
  if (found != choices.end()) text.remove_suffix(found->size());
  return found != choices.end();
}

std::string_view take_digits(std::string_view& text) {
  const std::string_view digits(text.begin(), std::ranges::find_if_not(text, is_digit));
  text.remove_prefix(digits.size());
  return digits;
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

std::optional<double> parse_time(const char* text) {
  for (const char* format : {"%I:%M:%S %p", "%I:%M %p", "%H:%M:%S", "%H:%M"}) {
    std::tm time{};
    const char* end = strptime(text, format, &time);
    if (end == nullptr) continue;
    std::string_view rest = end;
    double seconds = (time.tm_hour * 60 + time.tm_min) * 60 + time.tm_sec;
    if (take_front(rest, {".", ","})) {
      seconds += parse_plain("0." + std::string(take_digits(rest))).value_or(0);
    }
    if (rest.find_first_not_of("0123456789+-: ZUTCGM") == std::string_view::npos) {
      return seconds / kSecondsPerDay;
    }
  }
  return std::nullopt;
}

std::optional<double> parse_in_format(const std::string& text, const char* format) {
  std::tm date{};
  date.tm_mday = 1;
  const char* rest = strptime(text.c_str(), format, &date);
  if (rest == nullptr || date.tm_year + 1900 < 1000) return std::nullopt;
  if (format[std::string_view(format).size() - 1] == 'y' && !is_digit(rest[-2]))
    return std::nullopt;
  using namespace std::chrono;
  const year_month_day day = year(date.tm_year + 1900) / (date.tm_mon + 1) / date.tm_mday;
  if (!day.ok()) return std::nullopt;
  const auto days = static_cast<double>(sys_days(day).time_since_epoch().count());
  if (*rest == 0) return days;
  const bool has_time = *rest == 'T' || *rest == ' ' || *rest == ',';
  const std::optional<double> time = has_time ? parse_time(rest + 1) : std::nullopt;
  return time ? std::optional(days + *time) : std::nullopt;
}

}  // namespace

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

std::optional<double> parse_date(const std::string& text, DateOrder order) {
  constexpr const char* kPlain[] = {"%Y-%m-%d",  "%Y/%m/%d", "%Y.%m.%d", "%d.%m.%Y",
                                    "%d.%m.%y",  "%d %b %Y", "%d-%b-%Y", "%d-%b-%y",
                                    "%b %d, %Y", "%b %d %Y", "%b %Y"};
  constexpr const char* kOrdered[2][4] = {{"%d/%m/%Y", "%d-%m-%Y", "%d/%m/%y", "%d-%m-%y"},
                                          {"%m/%d/%Y", "%m-%d-%Y", "%m/%d/%y", "%m-%d-%y"}};
  if (text.size() > kLongestDate || std::ranges::count_if(text, is_digit) < 3) return std::nullopt;
  for (const std::span<const char* const> formats :
       {std::span<const char* const>(kPlain), {kOrdered[order == DateOrder::kMonthFirst]}}) {
    for (const char* format : formats) {
      if (const std::optional<double> days = parse_in_format(text, format)) return days;
    }
  }
  return parse_time(text.c_str());
}

}  // namespace ratoon
