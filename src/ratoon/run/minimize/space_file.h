#pragma once

#include "ratoon/base/files.h"
#include "ratoon/search/study/parameters.h"

namespace ratoon {

// A parameter of a command, whose values are text.
struct CommandParameter : Parameter {
  std::vector<std::string> categories{};  // Of a choice.

  // Every digit, and no exponent in a whole number.
  std::string text_of(double value) const;
};

// A TOML file with a key for each parameter, in the file's order. Throws InputError with the place.
std::vector<CommandParameter> read_space_file(const Path& path);

// The command with each {name} replaced by its value, and --name=value for the parameters that it
// does not name. A value is never split or searched again.
std::vector<std::string> command_for(std::span<const std::string> command,
                                     std::span<const CommandParameter> parameters,
                                     std::span<const double> values);

}  // namespace ratoon
