#include "ratoon/cluster/cluster.h"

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

// Starting MPI takes a good part of a second, which a lone process should not pay.
bool is_one_of_several() {
  // From Open MPI's launcher, MPICH's, and Slurm's.
  return std::ranges::any_of(std::array{"OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS"},
                             [](const char* name) {
                               const char* size = std::getenv(name);
                               return size != nullptr && std::atoi(size) > 1;
                             });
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
    MPI_Comm machine;
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &machine);
    neighbours_ = ask(MPI_Comm_size, machine);
    MPI_Comm_free(&machine);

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

  Buffer<uint8_t> received_;
};

#endif

}  // namespace

std::unique_ptr<Cluster> Cluster::join() {
  if (!is_one_of_several()) return nullptr;
#ifdef RATOON_MPI
  return std::make_unique<MpiCluster>();
#else
  throw InputError(
      "several ranks were started, but this build has no MPI; install it (on Debian: apt-get "
      "install libopenmpi-dev openmpi-bin) and build again");
#endif
}

}  // namespace ratoon
