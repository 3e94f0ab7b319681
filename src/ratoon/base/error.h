#pragma once

#include <fmt/format.h>

#include <stdexcept>
#include <utility>

namespace ratoon {

// A fault in what the user gave: a file, an option or a call. The message names the file, the
// place and the cause. The command line exits with 2 for it, and with 1 for any other exception.
class InputError : public std::runtime_error {
 public:
  template <class... Args>
  explicit InputError(fmt::format_string<Args...> format, Args&&... args)
      : std::runtime_error(fmt::format(format, std::forward<Args>(args)...)) {}
};

}  // namespace ratoon
