#pragma once

#include "ratoon/learn/synthesis/synthesis.h"
#include "ratoon/model/function.h"
#include "ratoon/run/loop.h"

namespace ratoon {

struct SynthOptions {
  size_t seed = 0;
  Limits limits;
  SynthesisOptions search;

  void declare(OptionTable& table);
  // A search that finds nothing gives no sign of when to stop, so it always has a limit.
  Limits settled_limits() const;
};

// Those that a model records.
std::map<std::string, std::string> stored_settings(SynthOptions options);

struct Synthesized {
  Function function;
  Progress progress;
  Ending ending;
};

Synthesized synthesize(const Cases& cases, const SynthOptions& options, Workers& workers,
                       const Hooks& hooks);

}  // namespace ratoon
