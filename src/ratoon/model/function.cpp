#include "ratoon/model/function.h"

#include <nlohmann/json.hpp>

#include "ratoon/machine/interpreter.h"

namespace ratoon {
namespace {

// Far above what a program may use while it evolves, yet one that loops for ever ends at once.
Budget budget_for(const Case& given, size_t strands) {
  size_t bytes = 0;
  for (const Bytes& input : given.inputs) bytes += input.size();
  return {.steps = strands * (1'000'000 + 10'000 * bytes),
          .memory = strands * (1'000'000 + 100 * bytes)};
}

}  // namespace

bool same_value(ByteView first, ByteView second, ValueType type) {
  return std::ranges::equal(first, second) ||
         decode_value(first, type) == decode_value(second, type);
}

std::vector<Function::Answer> Function::apply(const Cases& cases, Workers& workers) const {
  const Program program(bytecode);
  std::vector<Interpreter> interpreters(workers.count());
  std::vector<Answer> answers(cases.all.size());
  workers.for_each(answers.size(), [&](size_t index, size_t worker) {
    const Case& given = cases.all[index];
    const std::vector<ByteView> inputs(given.inputs.begin(), given.inputs.end());
    Interpreter& interpreter = interpreters[worker];
    interpreter.run(program, inputs, budget_for(given, program.strand_count()));
    answers[index].hit_budget = interpreter.hit_budget();
    for (size_t strand = 0; strand < program.strand_count(); ++strand) {
      const ByteView product = interpreter.product(strand);
      answers[index].outputs.emplace_back(product.begin(), product.end());
    }
  });
  return answers;
}

std::vector<size_t> Function::failures(const Cases& cases, Workers& workers) const {
  const std::vector<Answer> answers = apply(cases, workers);
  std::vector<size_t> lines;
  for (size_t index = 0; index < answers.size(); ++index) {
    bool is_right = true;
    for (size_t i = 0; i < signature.outputs.size(); ++i) {
      is_right = is_right && same_value(answers[index].outputs[i], cases.all[index].outputs[i],
                                        signature.outputs[i]);
    }
    if (!is_right) lines.push_back(cases.all[index].line);
  }
  return lines;
}

}  // namespace ratoon
