#include "ratoon/base/comma_list.h"

#include <iomanip>
#include <sstream>
#include <utility>

namespace ratoon {
namespace {

void skip_spaces(std::string_view& text) {
  while (text.starts_with(' ')) text.remove_prefix(1);
}

std::optional<std::string> take_quoted_item(std::string_view& text) {
  std::string item;
  while (true) {
    const size_t end = text.find('"', 1);
    if (end == std::string_view::npos) return std::nullopt;
    item += text.substr(1, end - 1);
    text.remove_prefix(end + 1);
    if (!text.starts_with('"')) return item;
    item += '"';
  }
}

std::optional<std::string> take_bare_item(std::string_view& text) {
  std::string_view item = text.substr(0, text.find(','));
  text.remove_prefix(item.size());
  while (item.ends_with(' ')) item.remove_suffix(1);
  return item.empty() ? std::nullopt : std::optional<std::string>(item);
}

}  // namespace

std::string join_comma_list(std::span<const std::string> items) {
  std::ostringstream text;
  for (const char* separator = ""; const std::string& item : items) {
    text << std::exchange(separator, ",");
    const bool is_bare = !item.empty() && item.find(',') == std::string::npos &&
                         !item.starts_with('"') && !item.starts_with(' ') && !item.ends_with(' ');
    is_bare ? text << item : text << std::quoted(item, '"', '"');
  }
  return text.str();
}

std::optional<std::vector<std::string>> split_comma_list(std::string_view text) {
  for (std::vector<std::string> items;; text.remove_prefix(1)) {
    skip_spaces(text);
    std::optional<std::string> item =
        text.starts_with('"') ? take_quoted_item(text) : take_bare_item(text);
    if (!item) return std::nullopt;
    items.push_back(std::move(*item));
    skip_spaces(text);
    if (text.empty()) return items;
    if (!text.starts_with(',')) return std::nullopt;
  }
}

}  // namespace ratoon
