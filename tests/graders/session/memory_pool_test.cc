// Which memory a problem gets.

#include "graders/session/memory_pool.h"

#include "devices/emulator/emulator_device.h"
#include "tests/support/support.h"

namespace kernelgate {
namespace {

TEST(MemoryPoolTest, TimedCaseGetsTheSameMemoryAfterOtherProblems) {
  EmulatorDevice device;
  MemoryPool pool(device);
  const auto use = [&](const std::vector<uint64_t>& sizes, bool timed) {
    std::vector<std::unique_ptr<Memory>> taken;
    std::vector<const Memory*> which;
    for (const uint64_t size : sizes) {
      which.push_back(taken.emplace_back(Must(pool.Take(size * device.granularity()))).get());
      if (timed) pool.Favour(*taken.back());
    }
    for (std::unique_ptr<Memory>& memory : taken) pool.Return(std::move(memory));
    return which;
  };
  use({1, 1, 1, 1}, false);
  const std::vector<const Memory*> first = use({1, 1}, true);
  for (uint64_t size = 2; size < 100; ++size) use({1, size}, false);
  EXPECT_EQ(use({1, 1}, true), first);
}

}  // namespace
}  // namespace kernelgate
