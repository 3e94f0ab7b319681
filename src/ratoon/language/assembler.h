#pragma once

// Turns assembly source into bytecode. docs/language.md describes the language.
// Every fault throws InputError with the file, line and column.

#include "ratoon/base/files.h"

namespace ratoon {

// `path` names the source in messages, and includes are looked for beside it.
Bytes assemble(std::string_view source, const Path& path = "source");
Bytes assemble_file(const Path& path);

// Bytecode has no header. It is told from text by its bytes, and from other data by its opcodes.
extern const OutputKind kBytecodeOutput;

}  // namespace ratoon
