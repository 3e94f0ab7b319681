#pragma once

// What recipes and sweeps share: options as the keys of a TOML file.

#include <toml++/toml.h>

#include "ratoon/base/files.h"
#include "ratoon/base/options.h"

namespace ratoon {

inline constexpr size_t kMaxTomlBytes = size_t{1} << 16;

// These throw InputError with the file, the line and the column.
toml::table parse_toml(std::string_view text, const Path& source);
// Gives a fault in `action` the key's place, unless it has one.
void at_key(const Path& source, const toml::key& key, const std::function<void()>& action);

// Sets an option, and returns the value as it would be typed after its flag. A relative path starts
// from the file's folder.
std::string set_from_toml(std::string_view key, const toml::node& value, const Path& source,
                          const OptionTable& table);

}  // namespace ratoon
