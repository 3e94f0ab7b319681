#include "ratoon/learn/synthesis/problem.h"

namespace ratoon {
namespace {

// Leaves two registers free.
constexpr size_t kMaxInputRegisters = kRegisterCount - 2;
constexpr size_t kStepsPerCase = 200, kStepsPerCell = 24;

}  // namespace

Problem::Problem(const Cases& cases, size_t output) : cases_(cases), output_(output) {
  const std::vector<ValueType>& types = cases.signature.inputs;
  const auto open_with = [&](Op op, size_t operand = 0) {
    write_instruction({.op = op, .a = static_cast<int32_t>(operand)}, opening_);
  };
  open_with(Op::kOutput);
  open_with(Op::kCells, kIntegerBytes);
  for (size_t i = 0; i < types.size() && input_registers_ < kMaxInputRegisters; ++i) {
    if (!types[i].is_scalar()) continue;
    open_with(Op::kInput, i);
    write_instruction({Op::kLoad, Source::kCell}, opening_);
    open_with(Op::kStore, input_registers_++);
  }
  if (const auto row = std::ranges::find_if_not(types, &ValueType::is_scalar); row != types.end()) {
    if (input_registers_ > 0 || row != types.begin()) open_with(Op::kInput, row - types.begin());
    if (row->cell_size() != kIntegerBytes) open_with(Op::kCells, row->cell_size());
  }
  if (type().is_scalar()) {
    write_instruction({Op::kDone}, closing_);
    write_instruction({.op = Op::kEmit, .a = kIntegerBytes}, closing_);
  }

  for (size_t index = 0; index < size(); ++index) {
    size_t cells = expected(index).size() / type().cell_size();
    for (size_t i = 0; i < types.size(); ++i) {
      cells += inputs_.emplace_back(cases.all[index].inputs[i]).size() / types[i].cell_size();
    }
    const size_t steps = kStepsPerCase + kStepsPerCell * cells;
    budgets_.push_back({.steps = steps, .memory = steps});
  }
}

void Problem::frame(ByteView body, Bytes& strand) const {
  strand = opening_;
  strand.insert(strand.end(), body.begin(), body.end());
  strand.insert(strand.end(), closing_.begin(), closing_.end());
}

std::optional<Miss> Problem::attempt(const Program& strand, size_t index,
                                     Interpreter& interpreter) const {
  const size_t count = cases_.signature.inputs.size();
  interpreter.start(strand, std::span(inputs_).subspan(index * count, count), budgets_[index]);
  interpreter.run_strand(0);
  if (interpreter.hit_budget()) return std::nullopt;
  return measure_miss(interpreter.product(0), expected(index), type());
}

void CaseEvaluator::load(ByteView body) {
  problem_.frame(body, strand_);
  program_.assign(strand_);
}

CaseErrors CaseEvaluator::assess(ByteView body, size_t most_failures) {
  load(body);
  CaseErrors errors;
  for (size_t index = 0; index < problem_.size() && errors.failures <= most_failures; ++index) {
    const float edits =
        attempt(index).value_or(Miss{1.0F + problem_.expected(index).size(), 0}).edits;
    errors.failures += edits > 0;
    errors.edits += edits;
  }
  return errors;
}

}  // namespace ratoon
