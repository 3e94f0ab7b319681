#pragma once

#include <memory>

#include "ratoon/base/ranks.h"

namespace ratoon {

// The ranks that an MPI launcher has started.
class Cluster : public Ranks {
 public:
  // Nothing unless a launcher started several. Throws InputError if it did, and this build has no
  // MPI.
  static std::unique_ptr<Cluster> join();

  // Waits for the others, so that the launcher sees no exit before the leader has saved its work.
  virtual void leave() = 0;
  // Ends every rank, for a failure that the others may not share and would wait on for ever.
  virtual void abort(int status) = 0;
};

}  // namespace ratoon
