#include "runtime/system/process_limits.hpp"

#include <gtest/gtest.h>

#include "tests/support/fake_root.hpp"

namespace scree::test {
namespace {

class ControlGroups : public testing::Test {
 protected:
  void SetUp() override { root.write("proc/meminfo", "MemTotal: 9000 kB\nMemAvailable: 8000 kB"); }
  std::uint64_t available() const { return detail::available_host_memory(root.path()); }

  FakeRoot root;
};

TEST_F(ControlGroups, Version1IsHeededUpToTheTopOfItsTree) {
  root.write("proc/self/cgroup", "5:cpu,cpuacct:/other\n4:memory:/slurm/job_1/step_0\n0::/");
  root.write("sys/fs/cgroup/memory/slurm/job_1/step_0/memory.limit_in_bytes", "9223372036854771712");
  EXPECT_EQ(available(), 8000U * 1024);
  root.write("sys/fs/cgroup/memory/slurm/job_1/memory.limit_in_bytes", "5000");
  root.write("sys/fs/cgroup/memory/slurm/job_1/memory.stat", "rss 1\ntotal_rss_huge 2\ntotal_rss 1000");
  EXPECT_EQ(available(), 4000U);
}

TEST_F(ControlGroups, Version1IsHeededInAContainerThatSeesOnlyItsOwnGroup) {
  root.write("proc/self/cgroup", "4:memory:/docker/abc");
  root.write("sys/fs/cgroup/memory/memory.limit_in_bytes", "5000");
  EXPECT_EQ(available(), 5000U);
}

TEST_F(ControlGroups, Version2IsHeededToo) {
  root.write("proc/self/cgroup", "0::/job/step");
  root.write("sys/fs/cgroup/job/step/memory.max", "max");
  root.write("sys/fs/cgroup/job/memory.max", "5000");
  root.write("sys/fs/cgroup/job/memory.stat", "anon 6000");
  EXPECT_EQ(available(), 0U);
}

}  // namespace
}  // namespace scree::test
