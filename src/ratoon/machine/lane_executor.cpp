#include "ratoon/machine/lane_executor.h"

#include "ratoon/machine/bounds.h"

namespace ratoon {
namespace {

// Handing a strand over costs about as much as interpreting this many steps.
constexpr size_t kShortestHead = 4;

}  // namespace

// Products stay in the strips, so they are made there only if the interpreter needs none.
LaneExecutor::LaneExecutor(ByteView bytecode, size_t width, Budget budget)
    : program_(bytecode), width_(width), budget_(budget), strips_(width) {
  if (!plan(true)) plan(false);
}

bool LaneExecutor::plan(bool makes_products) {
  const Budget share = budget_.share(program_.strand_count());
  const std::vector<Bound> bounds = strand_bounds(program_, width_);
  std::vector<VoterBatch::Member> members;
  std::vector<std::optional<size_t>> views(program_.strand_count());
  strips_ = StripCode(width_);
  constant_votes_.clear();
  heads_.clear();
  interpreted_.clear();

  const auto place = [&](size_t index, const Voter& voter) {
    if (std::optional<VoterBatch::Member> member = VoterBatch::Member::of(voter)) {
      members.push_back(std::move(*member));
      return true;
    }
    if (voter.stages.empty()) return true;
    if (!makes_products && !voter.stands_alone()) return false;
    std::optional<size_t> source = 0;
    if (voter.motif) {
      const auto producer = nearest_strand(program_.tags_before(index), *voter.motif);
      source = producer ? views[*producer] : std::nullopt;
    }
    if (source) views[index] = strips_.add(voter, *source);
    return views[index].has_value();
  };

  // Lanes run first, so they must not count votes that an earlier strand should not see.
  bool tallies_read = false, has_products = false;
  for (size_t index = 0; index < program_.strand_count(); ++index) {
    const Strand strand = program_.strand(index);
    tallies_read = tallies_read || strand.has(Op::kTallies) || strand.has(Op::kExec);
    const bool fits = bounds[index].steps <= static_cast<double>(share.steps) &&
                      bounds[index].product_bytes <= static_cast<double>(share.memory);
    const std::optional<Voter> voter = fits && !tallies_read ? Voter::parse(strand) : std::nullopt;
    if (voter && place(index, *voter)) {
      has_products = has_products || voter->product_bytes() > 0;
      for (const Vote vote : voter->constant_votes) {
        constant_votes_.resize(std::max<size_t>(constant_votes_.size(), vote.tally + 1));
        constant_votes_[vote.tally] += static_cast<uint32_t>(vote.weight);
      }
      continue;
    }
    if (has_products && (strand.has(Op::kBind) || strand.has(Op::kExec))) return false;
    LaneCode code;
    code.compile(strand.code);
    if (code.steps() >= kShortestHead && code.steps() <= share.steps) {
      interpreted_.push_back({index, heads_.size()});
      heads_.push_back(std::move(code));
    } else {
      interpreted_.push_back({index, std::nullopt});
    }
  }
  batch_ = VoterBatch(std::move(members));
  tally_count_ = std::max({batch_.tally_count(), strips_.tally_count(), constant_votes_.size()});
  constant_votes_.resize(tally_count_);
  return true;
}

void LaneExecutor::run_lanes(std::span<const uint8_t* const> examples, LaneBlock block,
                             Workspace& workspace) const {
  workspace.tallies.assign(tally_count_ * kLanes, 0);
  batch_.count(block, workspace.tallies.data());
  for (size_t lane = 0; lane < examples.size() && !strips_.empty(); lane += kStripLanes) {
    strips_.run(examples.subspan(lane, std::min(kStripLanes, examples.size() - lane)),
                workspace.strip, workspace.tallies.data() + (tally_count_ > 0 ? lane : 0), kLanes);
  }
  workspace.accumulators.resize(heads_.size() * kLanes);
  for (size_t i = 0; i < heads_.size(); ++i)
    heads_[i].run(block, &workspace.accumulators[i * kLanes]);
}

ByteView LaneExecutor::finish_lane(size_t lane, ByteView input, Workspace& workspace,
                                   std::span<const uint32_t> earlier) const {
  Interpreter& interpreter = workspace.interpreter;
  interpreter.start(program_, {&input, 1}, budget_);
  for (size_t tally = 0; tally < tally_count_; ++tally) {
    interpreter.add_to_tally(tally,
                             constant_votes_[tally] + workspace.tallies[tally * kLanes + lane]);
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

void LaneExecutor::run(std::span<const uint8_t* const> examples, Workers& workers,
                       const Receiver& receive) const {
  const bool needs_blocks = !batch_.empty() || !heads_.empty();
  const size_t unit = needs_blocks || strips_.empty() ? kLanes : kStripLanes;
  std::vector<Workspace> workspaces(workers.count());
  std::vector<LaneBlocks> blocks(workers.count(), LaneBlocks(width_));
  workers.for_each(divide_rounding_up(examples.size(), unit), [&](size_t index, size_t worker) {
    const auto lanes = lanes_of(examples, index, unit);
    Workspace& workspace = workspaces[worker];
    if (needs_blocks) {
      blocks[worker].resize(1);
      blocks[worker].fill(0, lanes);
    }
    run_lanes(lanes, needs_blocks ? blocks[worker][0] : LaneBlock(), workspace);
    for (size_t lane = 0; lane < lanes.size(); ++lane) {
      const ByteView output = finish_lane(lane, {lanes[lane], width_}, workspace);
      receive(index * unit + lane, output, workspace.interpreter.tallies());
    }
  });
}

}  // namespace ratoon
