#pragma once

#include "ratoon/base/files.h"
#include "ratoon/data/schema.h"

namespace ratoon {

// Bytecode, a .rasm source file or a program model. Throws InputError if it is a model for other
// inputs or classes.
Bytes load_start_program(const Path& path, const Schema& schema);

}  // namespace ratoon
