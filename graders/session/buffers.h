// The buffers of one problem: their places in the runner, their memory, and their poison.

#ifndef KERNELGATE_GRADERS_SESSION_BUFFERS_H_
#define KERNELGATE_GRADERS_SESSION_BUFFERS_H_

#include <cstdint>
#include <memory>
#include <vector>

#include "absl/status/statusor.h"
#include "catalog/task.h"
#include "devices/fault.h"
#include "graders/session/memory_pool.h"
#include "graders/session/trusted_launcher.h"

namespace kernelgate {

// The task's buffers, in the order of `solve`'s arguments, without `mapped_bytes`. `moved` is as in
// BufferAddress.
std::vector<ipc::Mapping> ArgumentMappings(const Task& task, const v1::Problem& problem,
                                           bool moved = false);

// Those, and then the plan's scratch.
std::vector<ipc::Mapping> AllMappings(const Task& task, const v1::Problem& problem,
                                      const ipc::Plan& plan, bool moved = false);

// A word that is a NaN as one float, as two halves and as two bf16, no count as an integer,
// and has no byte that is a bool.
uint32_t PoisonFor(int64_t seed);

// The same buffers for each of one or more launches. Gives its memory back to the pool when
// destroyed.
class Buffers {
 public:
  // For one launch. Each buffer has the address that it was recorded with, and memory of its own
  // between unmapped gaps.
  static absl::StatusOr<std::unique_ptr<Buffers>> Guarded(MemoryPool& pool,
                                                          std::vector<ipc::Mapping> buffers);

  // How much memory a train's buffers are to be spread over, at the least.
  struct Spread {
    uint64_t read_only = 0;
    uint64_t writable = 0;
  };
  // For trains of up to `launches`, which must be scattered before use. All read-only buffers share
  // one piece of memory, and the writable ones another. The pieces' addresses are secret.
  static absl::StatusOr<std::unique_ptr<Buffers>> ForTrains(MemoryPool& pool,
                                                            std::vector<ipc::Mapping> buffers,
                                                            int launches, Spread spread);
  Buffers(const Buffers&) = delete;
  Buffers& operator=(const Buffers&) = delete;
  ~Buffers();

  // Whether it can serve a trial of this many launches, as in Trial.launches.
  bool Serves(int launches) const;
  // Gives each buffer of each launch a new place.
  void Scatter(int launches, int64_t seed);

  // What the runner maps.
  const std::vector<ipc::Mapping>& mappings() const { return mappings_; }
  std::vector<int> Descriptors() const;

  // Where a launch's buffers are, for the runner and for the judge's own kernels.
  std::vector<uint64_t> RunnerAddresses(size_t launch) const;
  std::vector<uint64_t> JudgeAddresses(size_t launch) const;

  // As MemoryPool::Favour.
  void Favour() const {
    for (const std::unique_ptr<Memory>& memory : memory_) pool_.Favour(*memory);
  }

  // These two fill all that is mapped, and one buffer of every launch.
  absl::Status Poison(Device& device, uint32_t poison) const;
  absl::Status PoisonBuffer(Device& device, size_t index, uint32_t poison) const;

  // Finds writes to writable memory that is no buffer's.
  absl::StatusOr<Finding> CheckRedZones(TrustedLauncher& launcher, uint32_t poison) const;

 private:
  struct Place {
    size_t memory;
    uint64_t offset;
  };

  Buffers(MemoryPool& pool, std::vector<ipc::Mapping> buffers, bool guarded)
      : pool_(pool), buffers_(std::move(buffers)), guarded_(guarded) {}

  absl::Status Map(ipc::Mapping mapping);
  // Of the writable buffers or of the others, launch after launch.
  std::vector<uint64_t> Sizes(bool writable, int launches) const;
  uint64_t JudgeAddress(const Place& place) const;
  ipc::Fault DescribeWrite(uint64_t address) const;

  MemoryPool& pool_;
  const std::vector<ipc::Mapping> buffers_;
  const bool guarded_;
  std::vector<ipc::Mapping> mappings_;
  std::vector<std::unique_ptr<Memory>> memory_;  // One for each mapping.
  std::vector<std::vector<Place>> places_;       // By launch, and then by buffer.
};

}  // namespace kernelgate

#endif  // KERNELGATE_GRADERS_SESSION_BUFFERS_H_
