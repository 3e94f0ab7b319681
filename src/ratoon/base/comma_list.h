#pragma once

// A list as the text of one option. As in CSV, an item may stand in double quotes, within which a
// quote is doubled. Spaces around an item do not count.

#include <optional>
#include <span>
#include <string>
#include <vector>

namespace ratoon {

// Quotes only the items that need it.
std::string join_comma_list(std::span<const std::string> items);
// Nothing if an item is missing, or its quotes do not end with it.
std::optional<std::vector<std::string>> split_comma_list(std::string_view text);

}  // namespace ratoon
