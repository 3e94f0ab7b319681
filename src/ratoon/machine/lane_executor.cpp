#include "ratoon/machine/lane_executor.h"

namespace ratoon {
namespace {

// Handing a strand over costs about as much as interpreting this many steps.
constexpr size_t kShortestHead = 4;

}  // namespace

LaneExecutor::LaneExecutor(ByteView bytecode, Budget budget) : program_(bytecode), budget_(budget) {
  const size_t steps = budget.share(program_.strand_count()).steps;
  std::vector<VoterBatch::Member> voters;
  // Lanes run first, so they must not count votes that an earlier strand should not see.
  bool tallies_read = false;
  for (size_t index = 0; index < program_.strand_count(); ++index) {
    const Strand strand = program_.strand(index);
    tallies_read = tallies_read || strand.has(Op::kTallies) || strand.has(Op::kExec);
    VotingStrand parts(strand);
    LaneCode code;
    if (code.compile(parts.code) && !tallies_read && code.steps() + parts.vote_steps <= steps) {
      voters.push_back({std::move(code), std::move(parts.votes)});
    } else if (code.steps() >= kShortestHead && code.steps() <= steps) {
      interpreted_.push_back({index, heads_.size()});
      heads_.push_back(std::move(code));
    } else {
      interpreted_.push_back({index, std::nullopt});
    }
  }
  batch_ = VoterBatch(std::move(voters));
}

void LaneExecutor::run_lanes(LaneBlock block, Workspace& workspace) const {
  workspace.tallies.assign(batch_.tally_count() * kLanes, 0);
  batch_.count(block, workspace.tallies.data());
  workspace.accumulators.resize(heads_.size() * kLanes);
  for (size_t i = 0; i < heads_.size(); ++i)
    heads_[i].run(block, &workspace.accumulators[i * kLanes]);
}

ByteView LaneExecutor::finish_lane(size_t lane, ByteView input, Workspace& workspace,
                                   std::span<const uint32_t> earlier) const {
  Interpreter& interpreter = workspace.interpreter;
  interpreter.start(program_, {&input, 1}, budget_);
  for (size_t tally = 0; tally < batch_.tally_count(); ++tally) {
    interpreter.add_to_tally(tally, workspace.tallies[tally * kLanes + lane]);
  }
  for (size_t tally = 0; tally < earlier.size(); ++tally) {
    interpreter.add_to_tally(tally, earlier[tally]);
  }
  for (const auto& [strand, head] : interpreted_) {
    HeadStart start;
    if (head) {
      const LaneCode& code = heads_[*head];
      start = {code.instructions(), code.steps(), code.cursor(),
               workspace.accumulators[*head * kLanes + lane]};
    }
    interpreter.run_strand(strand, start);
  }
  return interpreter.finish();
}

void LaneExecutor::run(std::span<const uint8_t* const> examples, size_t width, Workers& workers,
                       const Receiver& receive) const {
  std::vector<Workspace> workspaces(workers.count());
  std::vector<LaneBlocks> blocks(workers.count(), LaneBlocks(width));
  workers.for_each(divide_rounding_up(examples.size(), kLanes), [&](size_t index, size_t worker) {
    const auto lanes = lanes_of(examples, index);
    Workspace& workspace = workspaces[worker];
    blocks[worker].resize(1);
    blocks[worker].fill(0, lanes);
    run_lanes(blocks[worker][0], workspace);
    for (size_t lane = 0; lane < lanes.size(); ++lane) {
      const ByteView output = finish_lane(lane, {lanes[lane], width}, workspace);
      receive(index * kLanes + lane, output, workspace.interpreter.tallies());
    }
  });
}

}  // namespace ratoon
