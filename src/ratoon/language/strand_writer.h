#pragma once

#include "ratoon/language/decompiler.h"

namespace ratoon {

// One strand as a Python function. `numbers` gives the number under which each strand is shown.
std::string write_strand(const Program& program, size_t index, std::span<const size_t> numbers,
                         const Legend& legend);

}  // namespace ratoon
