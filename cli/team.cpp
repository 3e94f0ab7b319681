#include "team.h"

#include <fcntl.h>
#include <unistd.h>

#include <cstdio>

namespace ratoon {

void Team::join() {
  cluster_ = Cluster::join();
  if (ranks().count() == 1 && Cluster::is_among_slurm_tasks()) {
    std::fputs(
        "each task of this Slurm step works alone; to share one run, they need a build with MPI "
        "and srun --mpi=pmix\n",
        stderr);
  }
  if (ranks().leads()) return;
  silenced_errors_ = dup(STDERR_FILENO);
  const int nowhere = open("/dev/null", O_WRONLY);
  for (const int stream : {STDOUT_FILENO, STDERR_FILENO}) dup2(nowhere, stream);
  close(nowhere);
}

void Team::succeed() {
  if (cluster_) cluster_->leave();
}

void Team::fail(const char* message, int status) {
  if (ranks().leads()) {
    std::fprintf(stderr, "ratoon: %s\n", message);
  } else {
    sleep(3);  // Most faults strike the leader too, which then says it once and ends this rank.
    dprintf(silenced_errors_, "ratoon: rank %zu: %s\n", ranks().index(), message);
  }
  if (cluster_) cluster_->abort(status);
}

}  // namespace ratoon
