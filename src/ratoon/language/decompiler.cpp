#include "ratoon/language/decompiler.h"

#include <fmt/ranges.h>

#include "ratoon/language/strand_writer.h"

namespace ratoon {
namespace {

size_t instruction_count(const Program& program) {
  size_t count = 0;
  for (size_t i = 0; i < program.strand_count(); ++i) count += program.strand(i).code.size();
  return count;
}

std::string preface(const Program& original, const Program& live, const Legend& legend) {
  std::string text =
      fmt::format("# {} of {} strands and {} of {} instructions are live.\n", live.strand_count(),
                  original.strand_count(), instruction_count(live), instruction_count(original));
  text += "# x is the input";
  if (legend.shape.size() > 1) {
    text += fmt::format(", of shape {}; a single index counts its cells row by row",
                        fmt::join(legend.shape, "x"));
  }
  text += ".\n# A cell that does not exist reads as 0, and clamp() limits a value to 0..255.\n";
  return text;
}

}  // namespace

std::string decompile(ByteView bytecode, const Legend& legend) {
  const Program original(bytecode);
  const LiveCode live = live_code(original);
  const Program program(live.bytecode);
  std::string text = preface(original, program, legend);
  for (size_t index = 0; index < program.strand_count(); ++index) {
    text += '\n' + write_strand(program, index, live.origins, legend);
  }
  return text;
}

}  // namespace ratoon
