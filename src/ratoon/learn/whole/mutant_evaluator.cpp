#include "ratoon/learn/whole/mutant_evaluator.h"

#include <limits>

#include "ratoon/learn/whole/strand_budget.h"
#include "ratoon/machine/lane_blocks.h"
#include "ratoon/model/program_model.h"

namespace ratoon {

// Each starts a cache line, since threads write to theirs at every step.
struct alignas(64) MutantEvaluator::Workspace {
  Program program;
  Interpreter interpreter;
  Lockstep lockstep;
};

MutantEvaluator::MutantEvaluator(Examples examples, size_t class_count)
    : examples_(std::move(examples)), class_count_(class_count) {
  while (groups_.size() * Lockstep::kWidth < examples_.size()) {
    groups_.push_back(Lockstep::transposed(
        lanes_of<const uint8_t*>(examples_.inputs, groups_.size(), Lockstep::kWidth),
        examples_.width));
  }
}

bool MutantEvaluator::score(Workspace& workspace, std::span<float> errors) const {
  const Budget budget = budget_of_strands(workspace.program.strand_count(), examples_.width);
  const auto record = [&](size_t example, ByteView output) {
    const std::optional<uint8_t> answer = class_in_output(output, class_count_);
    errors[example] = answer == examples_.labels[example] ? 0 : 1;
    return answer.has_value();
  };
  const auto run_singly = [&](size_t example) {
    const ByteView input(examples_.inputs[example], examples_.width);
    Interpreter& interpreter = workspace.interpreter;
    interpreter.start(workspace.program, {&input, 1}, budget);
    for (size_t strand = 0; strand < workspace.program.strand_count(); ++strand) {
      interpreter.run_strand(strand);
      if (interpreter.hit_budget()) return false;
    }
    return record(example, interpreter.finish());
  };
  const auto read_lane = [&](size_t example, const Lockstep::Rows& rows) {
    std::array<uint8_t, kMagicNumber.size() + 1> output{};
    const size_t size = std::min(output.size(), rows.size());
    for (size_t i = 0; i < size; ++i) output[i] = rows[i][example % Lockstep::kWidth];
    return record(example, {output.data(), size});
  };

  // One example finds nearly all the dead, for a fraction of the cost of a group.
  if (!run_singly(0)) return false;
  const Lockstep::Rows* outputs = nullptr;
  for (size_t example = 0; example < examples_.size(); ++example) {
    if (example % Lockstep::kWidth == 0) {
      outputs =
          workspace.lockstep.run(workspace.program, groups_[example / Lockstep::kWidth], budget);
    }
    if (!(outputs != nullptr ? read_lane(example, *outputs) : run_singly(example))) return false;
  }
  return true;
}

ErrorTable MutantEvaluator::evaluate(std::span<const Bytes> programs, Workers& workers) const {
  ErrorTable table{examples_.size(), std::vector<float>(programs.size() * examples_.size())};
  std::vector<Workspace> workspaces(workers.count());
  workers.share_out(
      programs.size(),
      [&](size_t i, size_t worker) {
        workspaces[worker].program.assign(programs[i]);
        if (!score(workspaces[worker], table.row(i)))
          table.row(i)[0] = std::numeric_limits<float>::quiet_NaN();
      },
      [&](size_t i, State& state) { state.same_size(table.row(i)); });
  return table;
}

}  // namespace ratoon
