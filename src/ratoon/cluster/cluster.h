#pragma once

#include <memory>

#include "ratoon/base/ranks.h"

namespace ratoon {

// The ranks that an MPI launcher has started.
class Cluster : public Ranks {
 public:
  // Nothing unless a launcher started several. Throws InputError if that was mpirun, and this build
  // has no MPI. Call it before starting any thread, as it may change the cores that they get.
  static std::unique_ptr<Cluster> join();
  // Whether a Slurm step has started several tasks, which may or may not be ranks.
  static bool is_among_slurm_tasks();

  // Waits for the others, so that the launcher sees no exit before the leader has saved its work.
  virtual void leave() = 0;
  // Ends every rank, for a failure that the others may not share and would wait on for ever.
  virtual void abort(int status) = 0;
};

}  // namespace ratoon
