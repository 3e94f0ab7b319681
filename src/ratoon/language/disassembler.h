#pragma once

#include <string>

#include "ratoon/machine/instruction.h"

namespace ratoon {

// Source that assembles to exactly these bytes, whatever they are.
std::string disassemble(ByteView bytecode);

// One instruction of `strand` as it is written in source.
std::string instruction_text(const Instruction& instruction, ByteView strand);

}  // namespace ratoon
