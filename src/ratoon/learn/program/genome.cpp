#include "ratoon/learn/program/genome.h"

#include <algorithm>

#include "ratoon/base/error.h"
#include "ratoon/machine/interpreter.h"
#include "ratoon/model/program_classifier.h"

namespace ratoon {
namespace {

Bytes bias_strand(std::span<const int64_t> biases) {
  Bytes strand;
  for (size_t label = 0; label < biases.size(); ++label) {
    for (int64_t left = biases[label]; left != 0;) {
      const auto part = static_cast<int32_t>(std::clamp<int64_t>(left, kMinSigned, kMaxSigned));
      write_instruction({Op::kLoad, Source::kConstant, part}, strand);
      if (label > 0) write_instruction({.op = Op::kAim, .a = static_cast<int32_t>(label)}, strand);
      write_list(Op::kVote, std::array{1}, strand);
      left -= part;
    }
  }
  return strand;
}

Bytes final_strand(size_t class_count) {
  const Instruction code[] = {{.op = Op::kTallies, .a = static_cast<int32_t>(class_count)},
                              {Op::kArgmax},
                              {Op::kEmit},
                              {Op::kOutput}};
  Bytes strand;
  write_list(Op::kSay, std::array<int32_t, 2>{kMagicNumber[0], kMagicNumber[1]}, strand);
  for (const Instruction& instruction : code) write_instruction(instruction, strand);
  return strand;
}

bool only_votes_constants(Strand strand) {
  return std::ranges::all_of(strand.code, [](const Instruction& in) {
    return (in.op == Op::kLoad && in.source == Source::kConstant) || in.op == Op::kAim ||
           in.op == Op::kVote;
  });
}

// A strand as one voter for each group of classes, or none if it does not have a voter's form.
std::vector<Voter> as_voters(Strand strand, std::span<const Genome::Flock> flocks) {
  const VotingStrand parts(strand);
  const std::optional<Sensor> sensor = Sensor::read(parts.code);
  if (!sensor || !LaneCode().compile(parts.code)) return {};
  std::array<int64_t, kTallyCount> weights{};
  for (const Vote vote : parts.votes) weights[vote.tally] += vote.weight;
  if (std::ranges::any_of(weights, [](int64_t weight) { return std::abs(weight) > kMaxWeight; }))
    return {};
  std::vector<Voter> voters;
  for (const Genome::Flock& flock : flocks) {
    std::copy_n(&weights[flock.group.first], flock.group.count,
                voters.emplace_back(*sensor).weights.begin());
  }
  return voters;
}

}  // namespace

Genome::Genome(size_t class_count) : biases(class_count) {
  for (const ClassGroup group : group_classes(class_count)) flocks.push_back({group, {}});
}

void Genome::adopt(ByteView bytecode) {
  const Program program(bytecode);
  Bytes constant_strands;
  bool votes = false;
  for (size_t index = 0; index < program.strand_count(); ++index) {
    const Strand strand = program.strand(index);
    if (strand.has(Op::kOutput)) continue;
    votes = votes || strand.has(Op::kVote);
    const bool is_tagged = strand.bytes.front() >= kOperandFlag;
    if (!is_tagged && only_votes_constants(strand)) {
      append_strand(constant_strands, strand.bytes);
      continue;
    }
    const std::vector<Voter> voters = is_tagged ? std::vector<Voter>() : as_voters(strand, flocks);
    if (voters.empty()) append_strand(kept_strands, strand.bytes);
    for (size_t i = 0; i < voters.size(); ++i) {
      if (!voters[i].abstains()) flocks[i].voters.push_back(voters[i].encode(flocks[i].group));
    }
  }
  if (!votes) {
    throw InputError(
        "there is nothing to continue from: no strand votes, other than one that gives output");
  }
  if (const size_t count = voter_count() + Program(kept_strands).strand_count();
      count > kMaxVoters) {
    throw InputError("it has {} strands to continue from, and the limit is {}", count, kMaxVoters);
  }
  Interpreter interpreter;
  interpreter.run(Program(constant_strands), {});
  std::copy_n(interpreter.tallies().begin(), biases.size(), biases.begin());
}

size_t Genome::voter_count() const {
  size_t count = 0;
  for (const Flock& flock : flocks) count += flock.voters.size();
  return count;
}

Bytes Genome::voting_strands() const {
  Bytes bytecode = kept_strands;
  for (const Flock& flock : flocks) {
    for (const Bytes& voter : flock.voters) append_strand(bytecode, voter);
  }
  return bytecode;
}

Bytes Genome::program() const {
  Bytes bytecode = voting_strands();
  if (const Bytes strand = bias_strand(biases); !strand.empty()) append_strand(bytecode, strand);
  append_strand(bytecode, final_strand(biases.size()));
  return bytecode;
}

}  // namespace ratoon
