#include "ratoon/run/synthesize.h"

namespace ratoon {
namespace {

constexpr Seconds kUsualTime{60};

}  // namespace

void SynthOptions::declare(OptionTable& table) {
  table.begin_group("Search");
  limits.declare(table);
  declare_seed(table, seed);
  search.declare(table);
}

Limits SynthOptions::settled_limits() const {
  return limits.any() ? limits : Limits{kUsualTime, {}, {}};
}

std::map<std::string, std::string> stored_settings(SynthOptions options) {
  OptionTable table;
  options.declare(table);
  return table.stored();
}

Synthesized synthesize(const Cases& cases, const SynthOptions& options, Workers& workers,
                       const Hooks& hooks) {
  const Clock::time_point start = Clock::now();
  Synthesis synthesis(cases, options.search, options.seed, workers);
  const Outcome outcome = run_generations(synthesis, options.settled_limits(), start, hooks);
  if (outcome.ending != Ending::kInterrupted) synthesis.simplify();
  return {{cases.signature, synthesis.program(), stored_settings(options)},
          outcome.progress,
          outcome.ending};
}

}  // namespace ratoon
