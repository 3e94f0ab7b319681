#include "ratoon/learn/start_program.h"

#include "ratoon/language/assembler.h"

namespace ratoon {

std::optional<Bytes> start_program(const Task& task, const Path& path) {
  if (task.start) return bytecode_of(*task.start, "start-from");
  if (path.empty()) return std::nullopt;
  return path.extension() == ".rasm" ? assemble_file(path) : load_program(path).bytecode;
}

}  // namespace ratoon
