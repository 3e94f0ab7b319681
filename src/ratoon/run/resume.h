#pragma once

// How a resumed run gets back the schema and the rows that it had.

#include "ratoon/run/checkpoint.h"
#include "ratoon/run/task.h"

namespace ratoon {

// What a checkpoint keeps of a task, so that it outlives changes to encodings and to the split.
Archive context_of(const Task& task);
Precedent precedent_in(const EarlierRun& run);

// Leaves out the options that the earlier run's release did not have, if they are at their default.
template <class Options>
RunIdentity without_added_defaults(RunIdentity now, const EarlierRun& earlier) {
  Options usual;
  OptionTable table;
  usual.declare(table);
  for (const Option& option : table.options()) {
    const auto found = now.find(option.name);
    if (found != now.end() && found->second == option.get() &&
        !earlier.identity.contains(option.name)) {
      now.erase(found);
    }
  }
  return now;
}

// A checkpoint of format 1 has only fingerprints of the encoded examples. These make a task as
// release 0.1 did, for the fingerprints to confirm.

// Without a schema, it is learned again, with the help of its fingerprint.
Precedent released_precedent(const Dataset& data, const Schema* schema,
                             const std::string& schema_print, bool holds_out,
                             const DataOptions& options);
RunIdentity released_fingerprints(const Task& task);

}  // namespace ratoon
