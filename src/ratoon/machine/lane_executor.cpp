#include "ratoon/machine/lane_executor.h"

namespace ratoon {
namespace {

bool may_read_tallies(const Instruction& in) { return in.op == Op::kTallies || in.op == Op::kExec; }

struct Scratch {
  LaneBlocks block;
  Buffer<int32_t> tallies;
  Interpreter interpreter;
};

}  // namespace

LaneExecutor::LaneExecutor(ByteView bytecode, Budget budget) : program_(bytecode), budget_(budget) {
  const size_t steps = budget.share(program_.strand_count()).steps;
  std::vector<Poll::Voter> voters;
  // Lanes run first, so they must not take a strand whose votes an earlier one should not see.
  bool tallies_read = false;
  for (size_t index = 0; index < program_.strand_count(); ++index) {
    const Strand strand = program_.strand(index);
    tallies_read = tallies_read || std::ranges::any_of(strand.code, may_read_tallies);
    VotingStrand parts(strand);
    LaneCode code;
    if (!tallies_read && code.compile(parts.code) && code.steps() + parts.vote_steps <= steps) {
      voters.push_back({std::move(code), std::move(parts.votes)});
    } else {
      interpreted_.push_back(index);
    }
  }
  poll_ = Poll(std::move(voters));
}

void LaneExecutor::run(std::span<const uint8_t* const> examples, size_t width, Workers& workers,
                       const Receiver& receive) const {
  std::vector<std::optional<Scratch>> scratches(workers.count());
  workers.for_each(divide_rounding_up(examples.size(), kLanes), [&](size_t index, size_t worker) {
    if (!scratches[worker]) scratches[worker] = Scratch{LaneBlocks(width, 1), {}, {}};
    auto& [block, tallies, interpreter] = *scratches[worker];
    const auto lanes = lanes_of(examples, index);
    tallies.resize(poll_.tally_count() * kLanes);
    if (!tallies.empty()) {
      std::ranges::fill(tallies, 0);
      block.fill(0, lanes);
      poll_.count(block[0], tallies.data());
    }
    for (size_t lane = 0; lane < lanes.size(); ++lane) {
      const ByteView input(lanes[lane], width);
      interpreter.start(program_, {&input, 1}, budget_);
      for (size_t tally = 0; tally < poll_.tally_count(); ++tally) {
        interpreter.tallies()[tally] = tallies[tally * kLanes + lane];
      }
      for (const size_t strand : interpreted_) interpreter.run_strand(strand);
      receive(index * kLanes + lane, interpreter.finish(), interpreter.tallies());
    }
  });
}

}  // namespace ratoon
