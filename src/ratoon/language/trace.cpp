#include "ratoon/language/trace.h"

#include <fmt/ranges.h>

#include "ratoon/language/disassembler.h"
#include "ratoon/machine/liveness.h"

namespace ratoon {

std::string trace_line(const TraceStep& step) {
  constexpr size_t kProductBytesShown = 8;
  const Instruction& in = step.code.code[step.instruction];
  const std::string place = fmt::format("{}:{}", step.strand_index, step.instruction);
  const std::string text = std::string(step.depth, '>') + instruction_text(in, step.code.bytes);
  std::string line =
      fmt::format("{:<9} {:<24} a={} cursor={}", place, text, step.accumulator, step.cursor);
  const Parts writes = effects_of(in, 0).writes;
  for (int32_t number = 0; number < static_cast<int32_t>(kRegisterCount) && in.op != Op::kExec;
       ++number) {
    if ((writes & part::of_register(number)) != 0)
      line += fmt::format(" r{}={}", number, step.registers[number]);
  }
  if ((writes & part::kProduct) != 0) {
    const ByteView shown = step.product.last(std::min(step.product.size(), kProductBytesShown));
    line += fmt::format(" product=[{}{:02x}]", shown.size() < step.product.size() ? "... " : "",
                        fmt::join(shown, " "));
  }
  return line + '\n';
}

}  // namespace ratoon
