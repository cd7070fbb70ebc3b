#include "compiler/frontends/hip/occupancy.h"

#include <algorithm>

#include "base/arithmetic.h"

namespace kernelgate::hip {

int BlocksPerComputeUnit(const KernelResources& kernel, uint64_t threads,
                         uint64_t dynamic_shared_bytes) {
  constexpr uint64_t kSimds = 4;
  constexpr uint64_t kWavesPerSimd = 8;
  constexpr uint64_t kLanes = 64;
  constexpr uint64_t kMaxThreads = 1024;
  constexpr uint64_t kRegistersPerLane = 512;
  constexpr uint64_t kRegisterGrain = 8;
  constexpr uint64_t kSharedBytes = 64 << 10;
  constexpr uint64_t kSharedGrain = 512;
  if (threads == 0 || threads > kMaxThreads || dynamic_shared_bytes > kSharedBytes) return 0;

  const uint64_t registers = RoundUp(std::max<uint64_t>(kernel.registers, 1), kRegisterGrain);
  const uint64_t waves = kSimds * std::min(kWavesPerSimd, kRegistersPerLane / registers);
  const uint64_t shared = RoundUp(kernel.static_shared_bytes + dynamic_shared_bytes, kSharedGrain);
  return static_cast<int>(
      std::min(waves / CeilDiv(threads, kLanes), kSharedBytes / std::max<uint64_t>(shared, 1)));
}

}  // namespace kernelgate::hip
