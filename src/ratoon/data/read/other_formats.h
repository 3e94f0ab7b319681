#pragma once

#include <string_view>

namespace ratoon {

// Throws InputError, naming the format, if a file that opens so is not a text table. Some other
// formats would pass for one, and give nonsense.
void require_text_table(std::string_view opening);

}  // namespace ratoon
