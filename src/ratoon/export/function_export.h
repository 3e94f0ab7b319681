#pragma once

// A synthesised function as source code that needs nothing but its language's own library. Both
// throw InputError, without the model's name, for a function that has no such form.

#include "ratoon/export/c_file.h"

namespace ratoon {

inline constexpr std::string_view kPythonOpening = "\"\"\"Written by Ratoon";

std::string function_python(const Function& function);
CFiles function_c(const Function& function, const std::string& prefix);

// A function, a constant or a type of the building blocks.
struct Definition {
  std::vector<std::string> names;
  std::string text;
};
// Those that `code` needs, with what they need in turn, in their order.
std::vector<std::string> needed_by(std::string_view code,
                                   const std::vector<Definition>& definitions);
void require_expressions(const Function& function);

}  // namespace ratoon
