#pragma once

#include <string>

#include "ratoon/machine/interpreter.h"

namespace ratoon {

// One line: the strand and the instruction's number in it, the instruction, the accumulator, the
// cursor, and the register or the end of the product if the instruction changed that.
std::string trace_line(const TraceStep& step);

}  // namespace ratoon
