#include <sched.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <cmath>
#include <latch>
#include <thread>

#include "ratoon/base/cgroups.h"
#include "ratoon/base/cores.h"
#include "ratoon/base/parallel.h"
#include "support/support.h"

namespace ratoon {
namespace {

TEST(Cgroups, Version2GivesTheTightestLimitsOfTheGroupAndThoseAboveIt) {
  const Scratch root;
  EXPECT_EQ(cgroup_cpu_limit(root.path()), INFINITY);
  root.write("proc/self/cgroup", "0::/jobs.slice/job:7/step\n");
  root.write("sys/fs/cgroup/jobs.slice/job:7/step/cpu.max", "max 100000\n");
  root.write("sys/fs/cgroup/jobs.slice/job:7/step/memory.max", "max\n");
  root.write("sys/fs/cgroup/jobs.slice/other/cpu.max", "1000 100000\n");
  root.write("sys/fs/cgroup/jobs.slice/other/memory.max", "4096\n");
  EXPECT_EQ(cgroup_cpu_limit(root.path()), INFINITY);
  EXPECT_EQ(cgroup_memory_limit(root.path()), INFINITY);

  root.write("sys/fs/cgroup/jobs.slice/cpu.max", "125000 50000\n");
  root.write("sys/fs/cgroup/jobs.slice/job:7/cpu.max", "400000 100000\n");
  root.write("sys/fs/cgroup/jobs.slice/memory.max", "9000000000\n");
  root.write("sys/fs/cgroup/jobs.slice/job:7/memory.max", "5000000000\n");
  EXPECT_EQ(cgroup_cpu_limit(root.path()), 2.5);
  EXPECT_EQ(cgroup_memory_limit(root.path()), 5e9);
}

TEST(Cgroups, Version1HasAGroupForEachController) {
  const Scratch root;
  root.write("proc/self/cgroup", "5:cpuset:/x\n4:memory:/a/b\n3:cpu,cpuacct:/c\n0::/\n");
  for (const auto& [group, quota] : {std::pair{"", "-1"}, {"c/", "150000"}, {"x/", "1000"}}) {
    const std::string folder = std::string("sys/fs/cgroup/cpu,cpuacct/") + group;
    root.write(folder + "cpu.cfs_quota_us", quota);
    root.write(folder + "cpu.cfs_period_us", "100000");
  }
  root.write("sys/fs/cgroup/memory/memory.limit_in_bytes", "9223372036854771712");
  root.write("sys/fs/cgroup/memory/a/b/memory.limit_in_bytes", "300000000");
  EXPECT_EQ(cgroup_cpu_limit(root.path()), 1.5);
  EXPECT_EQ(cgroup_memory_limit(root.path()), 3e8);
}

TEST(Cgroups, AContainerMayHaveItsOwnGroupMountedAsTheRoot) {
  const Scratch root;
  root.write("proc/self/cgroup", "4:memory:/docker/f00d/inner\n");
  root.write("sys/fs/cgroup/memory/memory.limit_in_bytes", "2000");
  EXPECT_EQ(cgroup_memory_limit(root.path()), 2000);
  root.write("sys/fs/cgroup/memory/inner/memory.limit_in_bytes", "1000");
  EXPECT_EQ(cgroup_memory_limit(root.path()), 1000);
}

TEST(Cgroups, DamagedFilesGiveNoSenselessLimit) {
  const Scratch root;
  root.write("sys/fs/cgroup/a/cpu.max", "200000 100000");
  const ByteView sound = bytes_of("1:cpu,cpuacct:/a\n0::/a\n");
  Random random(0, "cgroups");
  for (int round = 0; round < 200; ++round) {
    root.write("proc/self/cgroup", mutated({sound.begin(), sound.end()}, random));
    ASSERT_THAT(cgroup_cpu_limit(root.path()), testing::AnyOf(2, INFINITY));
  }
}

bool holds_in_a_child(const std::function<bool()>& check) {
  const pid_t child = fork();
  if (child == 0) _exit(check() ? 0 : 1);
  int status = -1;
  waitpid(child, &status, 0);
  return status == 0;
}

TEST(DefaultThreads, ObeyTheEnvironmentAndTheAffinityMask) {
  EXPECT_TRUE(holds_in_a_child([] {
    setenv("OMP_NUM_THREADS", "1", 1);
    return Workers().count() == 1 && Workers(3).count() == 3;
  }));
  EXPECT_TRUE(holds_in_a_child([] {
    setenv("OMP_NUM_THREADS", "500", 1);
    cpu_set_t one{};
    CPU_SET(sched_getcpu(), &one);
    return sched_setaffinity(0, sizeof one, &one) == 0 && Workers().count() == 1;
  }));
  EXPECT_EQ(usable_cores(100'000), 1U);
}

// Each item waits for the other, so one thread cannot do both.
bool two_threads_meet() {
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(20);
  std::atomic<int> arrived = 0, met = 0;
  Workers(2).for_each(2, [&](size_t /*item*/, size_t /*worker*/) {
    ++arrived;
    while (arrived < 2 && std::chrono::steady_clock::now() < deadline) std::this_thread::yield();
    met += arrived == 2;
  });
  return met == 2;
}

TEST(Fork, BothSidesKeepTheirThreads) {
  ASSERT_TRUE(two_threads_meet());
  EXPECT_TRUE(
      holds_in_a_child([] { return two_threads_meet() && holds_in_a_child(two_threads_meet); }));
  EXPECT_TRUE(two_threads_meet());
}

TEST(Fork, AChildKeepsItsThreadsThoughAnotherThreadHasUsedThePool) {
  std::latch used(1), forked(1);
  const std::jthread other([&] {
    EXPECT_TRUE(two_threads_meet());
    used.count_down();
    forked.wait();
  });
  used.wait();
  EXPECT_TRUE(holds_in_a_child(two_threads_meet));
  forked.count_down();
}

}  // namespace
}  // namespace ratoon
