#include "ratoon/learn/synthesis/released_search.h"

#include "ratoon/base/random.h"
#include "ratoon/machine/program.h"

namespace ratoon::synth {
namespace {

// Checkpoints of format 1 mark no objects, so their fields are simply in a row.
Bytes read_solution(State& state) {
  Bytes body;
  size_t failures = 0;
  double edits = 0;
  state(body, failures, edits);
  return body;
}

// Returns its executions.
size_t read_island(State& state) {
  Random random(0, "island");
  std::vector<uint32_t> counterexamples;
  size_t executions = 0, starts = 0, unused = 0;
  state(random, executions, counterexamples);
  read_solution(state);
  state(unused, unused, unused, unused, starts);
  std::vector<Bytes> members;
  std::vector<float> errors;
  if (starts > 0) state(unused, unused, members, unused, errors);
  return executions;
}

// That search evolved only a strand's body. This is what stood around it, in machine 1's bytes.
Bytes framed(const Bytes& body, const std::vector<ValueType>& inputs, ValueType output) {
  enum : uint8_t {
    kDone = 0x03,
    kCells = 0x23,
    kInput = 0x25,
    kEmit = 0x2A,
    kOutput = 0x30,
    kStore = 0x33,
    kLoadCell = 0x37
  };
  constexpr size_t kInputRegisters = 6;
  Bytes strand{kOutput};
  const auto add = [&](uint8_t opcode, size_t operand) {
    strand.push_back(opcode);
    strand.push_back(0x80 | operand);
  };
  add(kCells, kIntegerBytes);
  for (size_t i = 0, registers = 0; i < inputs.size() && registers < kInputRegisters; ++i) {
    if (!inputs[i].is_scalar()) continue;
    add(kInput, i);
    add(kLoadCell, 0);
    add(kStore, registers++);
  }
  if (const auto row = std::ranges::find_if_not(inputs, &ValueType::is_scalar);
      row != inputs.end()) {
    add(kInput, row - inputs.begin());
    add(kCells, row->cell_size());
  }
  std::ranges::copy(body, std::back_inserter(strand));
  if (output.is_scalar()) {
    strand.push_back(kDone);
    add(kEmit, kIntegerBytes);
  }
  return strand;
}

}  // namespace

ReleasedSearch ReleasedSearch::read(State& state, const Signature& signature, size_t islands) {
  ReleasedSearch search;
  for (const ValueType output : signature.outputs) {
    const Bytes body = read_solution(state);
    State::require(std::ranges::count(body, 0) == 0);
    append_strand(search.bytecode, framed(body, signature.inputs, output));
    size_t count = 0;
    state(count);
    State::require(count == islands);
    for (size_t i = 0; i < count; ++i) search.executions += read_island(state);
  }
  upgrade_bytecode(search.bytecode);
  return search;
}

}  // namespace ratoon::synth
