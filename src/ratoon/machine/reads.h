#pragma once

// Which input bytes a program reads, as far as its code shows.

#include "ratoon/machine/program.h"

namespace ratoon {

// The positions that the part of a strand which lanes can take reads, once for each read.
std::vector<uint32_t> positions_read(Strand strand, size_t input_bytes);

// Whether that part of any strand reads each byte.
std::vector<bool> inputs_read(const Program& program, size_t input_bytes);

}  // namespace ratoon
