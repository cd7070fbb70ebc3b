#include "graders/memory_pool.h"

#include <algorithm>

#include "base/arithmetic.h"

namespace kernelgate {
namespace {

constexpr size_t kMaxIdle = 64;
constexpr uint64_t kMaxIdleBytes = uint64_t{3} << 30;

}  // namespace

absl::StatusOr<std::unique_ptr<Memory>> MemoryPool::Take(uint64_t bytes) {
  bytes = RoundUp(bytes, device_.granularity());
  const auto found = std::find_if(idle_.begin(), idle_.end(),
                                  [bytes](const auto& memory) { return memory->bytes() == bytes; });
  if (found != idle_.end()) {
    std::unique_ptr<Memory> memory = std::move(*found);
    idle_.erase(found);
    idle_bytes_ -= bytes;
    return memory;
  }
  absl::StatusOr<std::unique_ptr<Memory>> memory = device_.Allocate(bytes);
  if (memory.ok() || idle_.empty()) return memory;
  idle_.clear();
  idle_bytes_ = 0;
  return device_.Allocate(bytes);
}

void MemoryPool::Return(std::unique_ptr<Memory> memory) {
  idle_bytes_ += memory->bytes();
  idle_.push_back(std::move(memory));
  while (idle_.size() > kMaxIdle || idle_bytes_ > kMaxIdleBytes) {
    idle_bytes_ -= idle_.front()->bytes();
    idle_.pop_front();
  }
}

}  // namespace kernelgate
