#include "ratoon/machine/reads.h"

#include "ratoon/machine/liveness.h"
#include "ratoon/machine/voter.h"

namespace ratoon {
namespace {

// A strand's view is the input until it chooses another.
bool may_view_input(Strand strand) {
  for (const Instruction& in : strand.code) {
    const Effects effects = effects_of(in, 0);
    if ((effects.reads & part::kView) != 0 || opens_block(in.op)) return true;
    if ((effects.writes & part::kView) != 0) return strand.has(Op::kInput) || strand.has(Op::kExec);
  }
  return false;
}

}  // namespace

std::vector<bool> inputs_read(const Program& program, size_t input_bytes) {
  Bytes is_read(input_bytes);
  for (size_t i = 0; i < program.strand_count(); ++i) {
    const std::optional<Voter> voter = Voter::parse(program.strand(i));
    if (!voter && may_view_input(program.strand(i))) return std::vector(input_bytes, true);
    if (!voter || voter->motif) continue;
    for (const Stage& stage : voter->stages) {
      stage.for_each_read([&](int32_t position) {
        if (static_cast<uint32_t>(position) < input_bytes) is_read[position] = 1;
      });
    }
  }
  return {is_read.begin(), is_read.end()};
}

}  // namespace ratoon
