#include "ratoon/cluster/cluster.h"

#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>

#ifdef RATOON_MPI
#include <hwy/targets.h>
#include <mpi.h>

#include <climits>

#include "ratoon/base/buffer.h"
#endif

namespace ratoon {
namespace {

int number_in(const char* variable) {
  const char* text = std::getenv(variable);
  return text != nullptr ? std::atoi(text) : 0;
}

[[maybe_unused]] bool is_set(const char* variable) { return std::getenv(variable) != nullptr; }

// Unless told otherwise, Open MPI pins each of one or two ranks to a single core, which suits
// programs that have no threads. A rank then takes back the cores that its launcher has.
void undo_default_pinning() {
#ifdef __linux__
  constexpr const char* kUsersChoices[] = {
      "OMPI_MCA_hwloc_base_binding_policy", "OMPI_MCA_hwloc_base_bind_to_core",
      "OMPI_MCA_hwloc_base_bind_to_socket", "OMPI_MCA_hwloc_base_cpu_set",
      "OMPI_MCA_hwloc_base_cpu_list",       "OMPI_MCA_rmaps_base_mapping_policy",
      "OMPI_MCA_rmaps_base_cpus_per_rank",  "OMPI_MCA_orte_rankfile",
      "OMPI_MCA_rmaps_rank_file_path"};
  if (!is_set("OMPI_MCA_orte_bound_at_launch") || std::ranges::any_of(kUsersChoices, is_set))
    return;
  cpu_set_t own, launchers;
  if (sched_getaffinity(0, sizeof own, &own) != 0 ||
      sched_getaffinity(getppid(), sizeof launchers, &launchers) != 0) {
    return;
  }
  // More ranks are each bound to a socket, which leaves no core idle and keeps their memory near.
  if (CPU_COUNT(&own) * number_in("OMPI_COMM_WORLD_LOCAL_SIZE") > CPU_COUNT(&launchers)) return;
  sched_setaffinity(0, sizeof launchers, &launchers);
#endif
}

#ifdef RATOON_MPI

// MPI ends the job on any error of its own, so no call's result needs a check.
class MpiCluster final : public Cluster {
 public:
  MpiCluster() {
    int thread_support = 0;
    MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &thread_support);
    count_ = ask(MPI_Comm_size, MPI_COMM_WORLD);
    index_ = ask(MPI_Comm_rank, MPI_COMM_WORLD);
    neighbours_ = count_neighbours();

    // Instruction sets round differently, and the ranks' copies of a network would drift apart.
    int64_t targets = hwy::SupportedTargets();
    MPI_Allreduce(MPI_IN_PLACE, &targets, 1, MPI_INT64_T, MPI_BAND, MPI_COMM_WORLD);
    hwy::DisableTargets(~targets);
  }

  std::vector<ByteView> gather(ByteView own) override {
    const uint64_t own_size = own.size();
    std::vector<uint64_t> all_sizes(count_);
    MPI_Allgather(&own_size, 1, MPI_UINT64_T, all_sizes.data(), 1, MPI_UINT64_T, MPI_COMM_WORLD);
    std::vector<int> sizes, starts;
    size_t total = 0;
    for (const uint64_t size : all_sizes) {
      sizes.push_back(static_cast<int>(size));
      starts.push_back(static_cast<int>(total));
      total += size;
    }
    if (total > INT_MAX) {
      throw InputError("ranks would exchange {:.1f} GB at once; the limit is 2.1 GB", total / 1e9);
    }
    received_.resize(std::max(received_.size(), total));
    if (total > 0) {
      MPI_Allgatherv(own.data(), sizes[index_], MPI_BYTE, received_.data(), sizes.data(),
                     starts.data(), MPI_BYTE, MPI_COMM_WORLD);
    }
    bytes_exchanged_ += total;
    std::vector<ByteView> parts(count_);
    for (size_t i = 0; i < count_; ++i) parts[i] = {received_.data() + starts[i], all_sizes[i]};
    return parts;
  }

  void leave() override {
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Finalize();
  }

  void abort(int status) override { MPI_Abort(MPI_COMM_WORLD, status); }

 private:
  static size_t ask(int (*question)(MPI_Comm, int*), MPI_Comm group) {
    int answer = 0;
    question(group, &answer);
    return answer;
  }

  static size_t count_neighbours() {
    MPI_Comm machine;
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &machine);
    cpu_set_t own{};
    if (sched_getaffinity(0, sizeof own, &own) != 0) CPU_SET(0, &own);
    std::vector<cpu_set_t> masks(ask(MPI_Comm_size, machine));
    MPI_Allgather(&own, sizeof own, MPI_BYTE, masks.data(), sizeof own, MPI_BYTE, machine);
    MPI_Comm_free(&machine);
    return std::ranges::count_if(masks, [&](cpu_set_t& mask) {
      CPU_AND(&mask, &mask, &own);
      return CPU_COUNT(&mask) > 0;
    });
  }

  Buffer<uint8_t> received_;
};

#endif

}  // namespace

bool Cluster::is_among_slurm_tasks() { return number_in("SLURM_STEP_NUM_TASKS") > 1; }

std::unique_ptr<Cluster> Cluster::join() {
  undo_default_pinning();
  // MPICH's launcher sets PMI_SIZE, and so does Slurm on some sites, for every step.
  const bool by_open_mpi = number_in("OMPI_COMM_WORLD_SIZE") > 1,
             by_pmi = number_in("PMI_SIZE") > 1;
#ifdef RATOON_MPI
  // Starting MPI takes a good part of a second, which a lone process should not pay. And it fails
  // in a Slurm step that offers it no way to find the other tasks.
  const bool by_slurm = is_among_slurm_tasks() && is_set("PMIX_RANK");
  return by_open_mpi || by_pmi || by_slurm ? std::make_unique<MpiCluster>() : nullptr;
#else
  if (!by_open_mpi && (!by_pmi || is_among_slurm_tasks())) return nullptr;
  throw InputError(
      "several ranks were started, but this build has no MPI; install it (on Debian: apt-get "
      "install libopenmpi-dev openmpi-bin) and build again");
#endif
}

}  // namespace ratoon
