#include "ratoon/learn/program/genome.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "ratoon/base/error.h"
#include "ratoon/machine/interpreter.h"
#include "ratoon/model/program_model.h"

namespace ratoon {
namespace {

// Enough to write any tally exactly.
constexpr int kExactDigits = 5, kTightDigits = 2;
constexpr int64_t kBase = 2 * kMaxWeight + 1;

// Biases that are whole points of a scorecard stay so. A larger divisor would lengthen a digit.
int64_t common_divisor(std::span<const int64_t> biases) {
  constexpr int64_t kLargestDivisor = 1 << 16;
  int64_t divisor = 0;
  for (const int64_t bias : biases)
    divisor = std::gcd(divisor, int64_t{static_cast<int32_t>(bias)});
  return divisor > 0 && divisor <= kLargestDivisor ? divisor : 1;
}

// Each vote casts one digit of every bias, highest first. With too few digits they are rounded.
Bytes bias_strand(std::span<const int64_t> biases, int digits) {
  std::vector<int64_t> left(biases.begin(), biases.end());
  const int64_t divisor = common_divisor(biases);
  Bytes strand;
  for (; digits > 0; --digits) {
    int64_t largest = 0;
    for (int64_t& bias : left)
      largest = std::max(largest, std::abs(bias = static_cast<int32_t>(bias)));
    if (largest == 0) break;
    const int64_t unit = (2 * largest / divisor + kBase) / kBase * divisor;
    std::vector<int32_t> weights;
    for (int64_t& bias : left)
      bias -= unit * weights.emplace_back(std::lround(static_cast<double>(bias) / unit));
    write_instruction({Op::kLoad, Source::kConstant, static_cast<int32_t>(unit)}, strand);
    write_list(Op::kVote, weights, strand);
  }
  return strand;
}

bool is_tagged(Strand strand) { return strand.bytes.front() >= kOperandFlag; }

bool only_votes_constants(Strand strand) {
  return std::ranges::all_of(strand.code, [](const Instruction& in) {
    return (in.op == Op::kLoad && in.source == Source::kConstant) || in.op == Op::kAim ||
           in.op == Op::kVote;
  });
}

// A voter as one individual for each group of classes, or none if it cannot evolve.
std::vector<Individual> as_individuals(const Voter& voter,
                                       std::span<const Genome::Ensemble> ensembles) {
  const std::optional<Sensor> sensor = Sensor::of(voter);
  if (!sensor || sensor->passes() > Individual::kMaxPasses || !VoterBatch::Member::of(voter))
    return {};
  std::array<int64_t, kTallyCount> weights{};
  for (const Vote vote : voter.stages.back().votes) weights[vote.tally] += vote.weight;
  if (std::ranges::any_of(weights, [](int64_t weight) { return std::abs(weight) > kMaxWeight; }))
    return {};
  std::vector<Individual> individuals;
  for (const Genome::Ensemble& ensemble : ensembles) {
    std::copy_n(&weights[ensemble.group.first], ensemble.group.count,
                individuals.emplace_back(*sensor).weights.begin());
  }
  return individuals;
}

}  // namespace

Genome::Genome(const Schema& schema, bool is_tight)
    : biases(schema.outputs()),
      bias_digits_(is_tight ? kTightDigits : kExactDigits),
      final_strand_(final_strand(schema)) {
  for (const ClassGroup group : group_classes(biases.size())) ensembles.push_back({group, {}});
}

void Genome::keep(ByteView bytecode) {
  const Program program(bytecode);
  Bytes constant_strands;
  for (size_t index = 0; index < program.strand_count(); ++index) {
    const Strand strand = program.strand(index);
    if (strand.has(Op::kOutput)) continue;
    append_strand(
        !is_tagged(strand) && only_votes_constants(strand) ? constant_strands : kept_strands,
        strand.bytes);
  }
  Interpreter interpreter;
  interpreter.run(Program(constant_strands), {});
  std::copy_n(interpreter.tallies().begin(), biases.size(), biases.begin());
}

void Genome::adopt(ByteView bytecode) {
  keep(bytecode);
  const Program program(std::exchange(kept_strands, {}));
  bool votes = std::ranges::any_of(biases, std::identity());
  for (size_t index = 0; index < program.strand_count(); ++index) {
    const Strand strand = program.strand(index);
    votes = votes || strand.has(Op::kVote);
    const std::optional<Voter> voter = is_tagged(strand) ? std::nullopt : Voter::parse(strand);
    const auto voters = voter ? as_individuals(*voter, ensembles) : std::vector<Individual>();
    if (voters.empty()) {
      append_strand(kept_strands, strand.bytes);
      continue;
    }
    for (const Vote vote : voter->constant_votes) {
      if (vote.tally < biases.size()) biases[vote.tally] += vote.weight;
    }
    for (size_t i = 0; i < voters.size(); ++i) {
      if (!voters[i].abstains())
        ensembles[i].voters.push_back(voters[i].encode(ensembles[i].group));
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
}

size_t Genome::voter_count() const {
  size_t count = 0;
  for (const Ensemble& ensemble : ensembles) count += ensemble.voters.size();
  return count;
}

Bytes Genome::voting_strands() const {
  Bytes bytecode = kept_strands;
  for (const Ensemble& ensemble : ensembles) {
    for (const Bytes& voter : ensemble.voters) append_strand(bytecode, voter);
  }
  return bytecode;
}

Bytes Genome::program() const {
  Bytes bytecode = voting_strands();
  if (const Bytes strand = bias_strand(biases, bias_digits_); !strand.empty())
    append_strand(bytecode, strand);
  append_strand(bytecode, final_strand_);
  return bytecode;
}

Bytes Genome::largest_ending() const {
  Bytes bytecode;
  for (int64_t digit = 0, unit = kMaxSigned; digit < bias_digits_; ++digit, unit /= kBase - 1) {
    write_instruction({Op::kLoad, Source::kConstant, static_cast<int32_t>(unit)}, bytecode);
    write_list(Op::kVote, std::vector<int32_t>(biases.size()), bytecode);
  }
  append_strand(bytecode, final_strand_);
  return bytecode;
}

}  // namespace ratoon
