// The resource limits that this process was started with, which its children cannot raise.

#ifndef KERNELGATE_SANDBOX_INHERITED_LIMITS_H_
#define KERNELGATE_SANDBOX_INHERITED_LIMITS_H_

#include <cstdint>

#include "absl/status/status.h"
#include "sandbox/policy.h"

namespace kernelgate::sandbox {

// Every child gets these, whatever its parent has.
inline constexpr uint64_t kChildStackBytes = 8 << 20;
inline constexpr uint64_t kChildDescriptors = 1024;

// A backstop, well above the limit on memory, for growth faster than the watchdog's interval.
inline uint64_t AddressSpaceFor(const Limits& limits) {
  return 2 * limits.memory_bytes + (uint64_t{2} << 30);
}

// FAILED_PRECONDITION, with the `ulimit` to raise, if one is below what a child with `limits` may
// use. A child that met it could not be told from one that failed by itself.
absl::Status CheckInheritedLimits(const Limits& limits);

}  // namespace kernelgate::sandbox

#endif  // KERNELGATE_SANDBOX_INHERITED_LIMITS_H_
