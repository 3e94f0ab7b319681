#include "ratoon/learn/synthesis/synthesis.h"

#include "ratoon/machine/liveness.h"

namespace ratoon {

void SynthesisOptions::declare(OptionTable& table) {
  table.add("islands", islands, {1, 256},
            "Independent populations for each output. Threads share them, so raise it on a machine "
            "with more cores.");
  table.add("population", population, {2, 100'000}, "Members of each island.");
}

Synthesis::Synthesis(const Cases& cases, const SynthesisOptions& options, uint64_t seed,
                     Workers& workers, Pulse pulse)
    : seed_(seed), workers_(workers), pulse_(std::move(pulse)) {
  Random seeds(seed, "islands");
  for (size_t index = 0; index < cases.signature.outputs.size(); ++index) {
    Output& output = outputs_.emplace_back(cases, index);
    output.best.errors = CaseEvaluator(output.problem).assess({});
    for (size_t i = 0; i < options.islands; ++i) {
      output.islands.emplace_back(output.problem, output.genes, options.population, seeds.bits(),
                                  pulse_);
    }
  }
}

void Synthesis::step(std::optional<double> /*spent*/) {
  std::vector<Island*> searching;
  for (Output& output : outputs_) {
    if (output.best.errors.failures == 0) continue;
    for (Island& island : output.islands) searching.push_back(&island);
  }
  workers_.for_each(searching.size(),
                    [&](size_t i, size_t /*worker*/) { searching[i]->run_generation(); });
  for (Output& output : outputs_) {
    for (const Island& island : output.islands) {
      if (island.best().errors < output.best.errors) output.best = island.best();
    }
  }
}

Score Synthesis::validate() {
  double wrong = 0;
  for (const Output& output : outputs_)
    wrong += static_cast<double>(output.best.errors.failures) / output.problem.size();
  wrong /= static_cast<double>(outputs_.size());
  if (outputs_.size() == 1) return {wrong, 1 - wrong};
  // A case is right only if all its outputs are.
  std::vector<bool> is_right(outputs_[0].problem.size(), true);
  for (const Output& output : outputs_) {
    if (output.best.errors.failures == 0) continue;
    CaseEvaluator evaluator(output.problem);
    evaluator.load(output.best.body);
    for (size_t i = 0; i < is_right.size(); ++i)
      is_right[i] = is_right[i] && evaluator.attempt(i).value_or(Miss{1, 1}).edits == 0;
  }
  return {wrong, static_cast<double>(std::ranges::count(is_right, true)) /
                     static_cast<double>(is_right.size())};
}

bool Synthesis::is_solved() const {
  return std::ranges::all_of(outputs_,
                             [](const Output& output) { return output.best.errors.failures == 0; });
}

size_t Synthesis::evaluations() const {
  size_t executions = 0;
  for (const Output& output : outputs_) {
    for (const Island& island : output.islands) executions += island.executions();
  }
  return executions;
}

std::vector<Figure> Synthesis::figures() const {
  double edits = 0, restarts = 0, bytes = 0;
  for (const Output& output : outputs_) {
    edits += output.best.errors.edits;
    bytes += static_cast<double>(output.best.body.size());
    for (const Island& island : output.islands) restarts += static_cast<double>(island.restarts());
  }
  return {{"edits", edits}, {"restarts", restarts}, {"bytes", bytes}};
}

Bytes Synthesis::program() const {
  Bytes bytecode, strand;
  for (const Output& output : outputs_) {
    output.problem.frame(output.best.body, strand);
    // The frame's `output` is always live, so the strand is never empty.
    append_strand(bytecode, live_code(Program(strand)).bytecode);
  }
  return bytecode;
}

void Synthesis::transfer(State& state) {
  for (Output& output : outputs_) {
    state(output.best);
    state.same_size(output.islands);
  }
}

void Synthesis::simplify() {
  workers_.for_each(outputs_.size(), [&](size_t index, size_t /*worker*/) {
    Output& output = outputs_[index];
    Random random(seed_, "simplification", 0, index);
    ratoon::simplify(output.best, output.problem, output.genes, random, pulse_);
  });
}

}  // namespace ratoon
