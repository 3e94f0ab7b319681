#include "ratoon/learn/whole/program_evaluator.h"

#include <fmt/format.h>

#include <limits>
#include <unordered_map>

#include "ratoon/learn/whole/strand_budget.h"
#include "ratoon/machine/liveness.h"
#include "ratoon/model/program_model.h"

namespace ratoon {
namespace {

Budget budget_for(ByteView bytecode, size_t width) {
  return budget_of_strands(1 + std::ranges::count(bytecode, kSeparator), width);
}

// Which operations occur in some bytecode.
class Uses {
 public:
  explicit Uses(ByteView code) {
    for (const uint8_t byte : code) {
      if (byte < kOperandFlag) ops_[static_cast<size_t>(kForms[byte].op)] = true;
    }
  }
  bool operator()(Op op) const { return ops_[static_cast<size_t>(op)]; }
  bool may_read_tallies() const { return (*this)(Op::kTallies) || (*this)(Op::kExec); }

 private:
  std::array<bool, kOperandFlag> ops_{};
};

// A program in two parts. A strand that neither hears another nor is heard, except through its
// votes, is independent: its effect is the same in every program that has it.
struct Parted {
  std::vector<std::string_view> independent;
  Bytes rest;  // Only its live code.

  Parted() = default;
  explicit Parted(ByteView bytecode) {
    Bytes others;
    bool tallies_read = false;
    for_each_strand(bytecode, [&](ByteView strand) {
      const Uses uses(strand);
      tallies_read = tallies_read || uses.may_read_tallies();
      if (tallies_read || strand.front() >= kOperandFlag || uses(Op::kOutput) || uses(Op::kBind) ||
          uses(Op::kCode)) {
        append_strand(others, strand);
      } else if (uses(Op::kVote)) {
        independent.push_back(text_of(strand));
      }
    });
    rest = live_code(Program(others)).bytecode;
    if (!Uses(rest).may_read_tallies()) independent.clear();
  }
};

// How many of the first tallies a strand can reach.
size_t tallies_reached(ByteView strand) {
  std::vector<Instruction> code;
  decode_strand(strand, code);
  size_t aim = 0, weights = 0;
  for (const Instruction& in : code) {
    if (in.op == Op::kAim) aim = std::max<size_t>(aim, in.a);
    if (in.op == Op::kVote) weights = std::max<size_t>(weights, in.b);
  }
  return std::min(aim + weights, kTallyCount);
}

}  // namespace

ProgramEvaluator::ProgramEvaluator(Examples examples, size_t class_count)
    : examples_(std::move(examples)),
      class_count_(class_count),
      blocks_(examples_.width, divide_rounding_up(examples_.size(), kLanes)) {
  for (size_t block = 0; block < blocks_.size(); ++block) {
    blocks_.fill(block, lanes_of<const uint8_t*>(examples_.inputs, block));
  }
}

template <class Receive>
void ProgramEvaluator::run(ByteView bytecode, const Votes& earlier, Workspace& workspace,
                           Receive receive) const {
  const LaneExecutor executor(bytecode, examples_.width, budget_for(bytecode, examples_.width));
  std::array<uint32_t, kTallyCount> room;
  const std::span tallies(room.data(), earlier.tallies.size() / examples_.size());
  for (size_t i = 0; i < examples_.size(); ++i) {
    if (i % kLanes == 0)
      executor.run_lanes(lanes_of<const uint8_t*>(examples_.inputs, i / kLanes),
                         blocks_[i / kLanes], workspace);
    for (size_t t = 0; t < tallies.size(); ++t)
      tallies[t] = earlier.tallies[t * examples_.size() + i];
    const ByteView output = executor.finish_lane(i % kLanes, {examples_.inputs[i], examples_.width},
                                                 workspace, tallies);
    if (!receive(i, output)) return;
  }
}

ProgramEvaluator::Votes ProgramEvaluator::count_votes(ByteView strand, Workspace& workspace) const {
  const size_t reached = tallies_reached(strand);
  Votes votes{std::vector<uint32_t>(reached * examples_.size())};
  run(strand, {}, workspace, [&](size_t i, ByteView /*output*/) {
    for (size_t t = 0; t < reached; ++t) {
      votes.tallies[t * examples_.size() + i] = workspace.interpreter.tallies()[t];
    }
    votes.hit_budget = workspace.interpreter.hit_budget();
    return !votes.hit_budget;
  });
  return votes;
}

void ProgramEvaluator::Votes::add(const Votes& other) {
  hit_budget = hit_budget || other.hit_budget;
  tallies.resize(std::max(tallies.size(), other.tallies.size()));
  std::ranges::transform(other.tallies, tallies, tallies.begin(), std::plus());
}

ProgramEvaluator::Errors ProgramEvaluator::evaluate(std::span<const Bytes> programs,
                                                    Workers& workers, bool forgiving) const {
  std::vector<Parted> parts(programs.size());
  workers.for_each(parts.size(),
                   [&](size_t i, size_t /*worker*/) { parts[i] = Parted(programs[i]); });

  std::unordered_map<std::string_view, uint32_t> number_of_strand;
  std::vector<std::string_view> independent;
  std::vector<std::vector<uint32_t>> numbers(parts.size());
  std::unordered_map<std::string, size_t> first_with_code;
  std::vector<size_t> distinct, twin(parts.size());
  for (size_t i = 0; i < parts.size(); ++i) {
    for (const std::string_view strand : parts[i].independent) {
      const auto [found, is_new] = number_of_strand.try_emplace(strand, independent.size());
      if (is_new) independent.push_back(strand);
      numbers[i].push_back(found->second);
    }
    std::string key = fmt::format("{}:{}", parts[i].rest.size(), text_of(parts[i].rest));
    key.append(reinterpret_cast<const char*>(numbers[i].data()),
               std::span(numbers[i]).size_bytes());
    twin[i] = first_with_code.try_emplace(std::move(key), i).first->second;
    if (twin[i] == i) distinct.push_back(i);
  }

  std::vector<Workspace> workspaces(workers.count());
  std::vector<Votes> votes(independent.size());
  workers.share_out(
      independent.size(),
      [&](size_t i, size_t worker) {
        votes[i] = count_votes(bytes_of(independent[i]), workspaces[worker]);
      },
      [&](size_t i, State& state) { state(votes[i].tallies, votes[i].hit_budget); });

  ErrorTable table{examples_.size(), std::vector<float>(programs.size() * examples_.size())};
  const auto evaluate_one = [&](size_t item, size_t worker) {
    const size_t program = distinct[item];
    const std::span<float> errors = table.row(program);
    Votes sum;
    for (const uint32_t number : numbers[program]) sum.add(votes[number]);
    run(parts[program].rest, sum, workspaces[worker], [&](size_t i, ByteView output) {
      const std::optional<uint8_t> answer = class_in_output(output, class_count_);
      const bool has_failed =
          !answer || sum.hit_budget || workspaces[worker].interpreter.hit_budget();
      errors[i] = has_failed || *answer != examples_.labels[i] ? 1 : 0;
      if (has_failed && !forgiving) errors[i] = std::numeric_limits<float>::quiet_NaN();
      return !has_failed || forgiving;
    });
  };
  workers.share_out(distinct.size(), evaluate_one,
                    [&](size_t item, State& state) { state.same_size(table.row(distinct[item])); });
  for (size_t i = 0; i < parts.size(); ++i) {
    if (twin[i] != i) std::ranges::copy(table.row(twin[i]), table.row(i).begin());
  }
  return {std::move(table), distinct.size()};
}

}  // namespace ratoon
