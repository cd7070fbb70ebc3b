// Runs one block: its warps in turns, its shared memory and its barriers.

#ifndef KERNELGATE_DEVICES_EMULATOR_BLOCK_RUNNER_H_
#define KERNELGATE_DEVICES_EMULATOR_BLOCK_RUNNER_H_

#include <array>
#include <deque>
#include <map>
#include <optional>
#include <vector>

#include "devices/emulator/run_order.h"
#include "devices/emulator/warp_runner.h"

namespace kernelgate::emulator {

// Reusable for block after block. The constructor's references must outlive it.
class BlockRunner {
 public:
  // Only the launch's extents and shared memory are taken from `launch`.
  BlockRunner(const Kernel& kernel, const HostFunctions& host, AddressSpace& global,
              const ThreadPosition& launch, RunOrder order);
  BlockRunner(const BlockRunner&) = delete;
  BlockRunner& operator=(const BlockRunner&) = delete;

  // Without a timer, which must outlive the block, %globaltimer is unsupported.
  void UseTimer(uint64_t& timer);

  void Start(const Extent& block_index);

  // Gives the warps turns until the block ends or about `steps` are done. Returns the steps taken.
  int64_t Run(int64_t steps);

  bool finished() const;
  // During the last Run, a warp may have been waiting for another block.
  bool polled() const { return polled_; }

  const std::optional<Stop>& stop() const { return stop_; }
  // Where it stopped, or else where it last ran.
  int source_line() const { return warps_[current_].source_line(); }
  std::string DescribeThread();

 private:
  struct Rendezvous {
    uint32_t arrived = 0;   // In threads, a whole warp at a time.
    uint32_t expected = 0;  // Zero for the whole block.
    std::vector<WarpRunner*> waiting;
  };

  // Runs a warp until it waits, so that it gets as far ahead of the others as the code allows.
  // Returns the steps taken.
  static int64_t TakeTurn(WarpRunner& warp);
  // Returns whether any warp was let go.
  bool ServeBarriers();

  const RunOrder order_;
  ThreadPosition position_;
  std::vector<std::byte> shared_;
  std::deque<WarpRunner> warps_;
  std::array<Rendezvous, 16> barriers_;
  std::map<const std::byte*, Mbarrier> mbarriers_;
  size_t current_ = 0;
  bool polled_ = false;
  std::optional<Stop> stop_;
};

}  // namespace kernelgate::emulator

#endif  // KERNELGATE_DEVICES_EMULATOR_BLOCK_RUNNER_H_
