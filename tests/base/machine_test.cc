// Limits of containers, in a made-up /proc and /sys.

#include "base/machine.h"

#include "base/files.h"
#include "tests/support/support.h"

namespace kernelgate {
namespace {

TEST(MachineTest, TheLeastLimitOfTheCgroupAndThoseAboveItCounts) {
  const TempDir root = Must(TempDir::Create());
  const auto write = [&](const std::filesystem::path& name, const char* text) {
    std::filesystem::create_directories((root.path() / name).parent_path());
    ASSERT_OK(WriteFile(root.path() / name, text));
  };
  const uint64_t installed = UsableMemoryBytes(root.path());
  EXPECT_GT(installed, uint64_t{1} << 28);
  write("proc/self/cgroup", "1:name=systemd:/elsewhere\n0::/pod/box\n");
  write("sys/fs/cgroup/pod/box/memory.max", "max\n");
  EXPECT_EQ(UsableMemoryBytes(root.path()), installed);
  write("sys/fs/cgroup/memory/memory.limit_in_bytes", "8192\n");
  EXPECT_EQ(UsableMemoryBytes(root.path()), 8192U);
  write("sys/fs/cgroup/pod/memory.max", "4096\n");
  EXPECT_EQ(UsableMemoryBytes(root.path()), 4096U);

  write("sys/fs/cgroup/pod/cpu.max", "max 100000\n");
  write("sys/fs/cgroup/pod/box/cpu.max", "50000 100000\n");
  EXPECT_EQ(UsableCpus(root.path()), 1);
}

}  // namespace
}  // namespace kernelgate
