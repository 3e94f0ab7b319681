#include "ratoon/machine/reads.h"

#include "ratoon/machine/lane_code.h"

namespace ratoon {

std::vector<uint32_t> positions_read(Strand strand, size_t input_bytes) {
  LaneCode code;
  code.compile(strand.code);
  std::vector<uint32_t> positions;
  const auto note = [&](int32_t position) {
    if (static_cast<uint32_t>(position) < input_bytes) positions.push_back(position);
  };
  for (const LaneCode::Sweep& sweep : code.sweeps()) {
    for (const int32_t cursor : code.positions(sweep)) {
      for (const Instruction& in : code.operations(sweep)) {
        if (in.source == Source::kCell || in.source == Source::kRise) note(cursor + in.a);
        if (in.source == Source::kRise) note(cursor + in.b);
      }
    }
  }
  return positions;
}

std::vector<bool> inputs_read(const Program& program, size_t input_bytes) {
  std::vector<bool> is_read(input_bytes);
  for (size_t i = 0; i < program.strand_count(); ++i) {
    for (const uint32_t position : positions_read(program.strand(i), input_bytes))
      is_read[position] = true;
  }
  return is_read;
}

}  // namespace ratoon
