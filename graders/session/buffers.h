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

// The task's buffers, in the order of `solve`'s arguments, without `mapped_bytes`.
std::vector<ipc::Mapping> ArgumentMappings(const Task& task, const v1::Problem& problem);

// A word that is a NaN as one float, as two halves and as two bf16, no count as an integer,
// and has no byte that is a bool.
uint32_t PoisonFor(int64_t seed);

// Gives its memory back to the pool when destroyed.
class Buffers {
 public:
  static absl::StatusOr<std::unique_ptr<Buffers>> Allocate(MemoryPool& pool,
                                                           std::vector<ipc::Mapping> mappings);
  Buffers(const Buffers&) = delete;
  Buffers& operator=(const Buffers&) = delete;
  ~Buffers();

  const std::vector<ipc::Mapping>& mappings() const { return mappings_; }
  std::vector<int> Descriptors() const;
  // Where the judge's own kernels find a buffer.
  uint64_t JudgeAddress(size_t index) const;

  // As MemoryPool::Favour.
  void Favour() const {
    for (const std::unique_ptr<Memory>& memory : memory_) pool_.Favour(*memory);
  }

  // Fills all that is mapped, but for most of each input, which is about to be generated.
  absl::Status Poison(Device& device, uint32_t poison) const;

  // Finds writes around the writable buffers.
  absl::StatusOr<Finding> CheckRedZones(TrustedLauncher& launcher, uint32_t poison) const;

 private:
  Buffers(MemoryPool& pool, std::vector<ipc::Mapping> mappings)
      : pool_(pool), mappings_(std::move(mappings)) {}

  MemoryPool& pool_;
  std::vector<ipc::Mapping> mappings_;
  std::vector<std::unique_ptr<Memory>> memory_;
};

}  // namespace kernelgate

#endif  // KERNELGATE_GRADERS_SESSION_BUFFERS_H_
