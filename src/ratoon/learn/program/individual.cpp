#include "ratoon/learn/program/individual.h"

namespace ratoon {

std::vector<ClassGroup> group_classes(size_t class_count) {
  const size_t count = divide_rounding_up(class_count, kMaxGroupClasses);
  std::vector<ClassGroup> groups;
  for (size_t i = 0; i < count; ++i) {
    const size_t first = i * class_count / count;
    groups.push_back({first, (i + 1) * class_count / count - first});
  }
  return groups;
}

Bytes Individual::encode(ClassGroup group) const {
  Bytes strand;
  sensor.encode(strand);
  size_t aim = 0;
  write_votes(std::vector<int32_t>(weights.begin(), weights.begin() + group.count), group.first,
              aim, strand);
  return strand;
}

Individual Individual::decode(ByteView strand, ClassGroup group) {
  std::vector<Instruction> code;
  code.reserve(strand.size());
  decode_strand(strand, code);
  const Voter voter = Voter::parse({strand, code}).value();
  Individual individual{Sensor::of(voter).value()};
  for (const Vote vote : voter.stages.back().votes)
    individual.weights[vote.tally - group.first] = static_cast<int8_t>(vote.weight);
  return individual;
}

}  // namespace ratoon
