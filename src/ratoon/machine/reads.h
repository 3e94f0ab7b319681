#pragma once

#include "ratoon/machine/program.h"

namespace ratoon {

// Whether a program may read each byte of its input. Only a voter's code shows which it leaves out.
std::vector<bool> inputs_read(const Program& program, size_t input_bytes);

}  // namespace ratoon
