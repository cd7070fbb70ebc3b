// Finds out whether an NVIDIA GPU is shared or throttled.
//
// The driver gives processes turns of about 2 ms. So one thread reads the GPU's own timer for
// longer than that, and a gap in its readings is another process's turn. This needs no list of
// processes, which a container hides, ignores those that are idle, and is unmoved by a busy host.

#ifndef KERNELGATE_DEVICES_CUDA_SENTINEL_H_
#define KERNELGATE_DEVICES_CUDA_SENTINEL_H_

#include <cstdint>
#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "devices/device.h"

namespace kernelgate::cuda {

struct Watch {
  uint64_t nanoseconds;
  uint64_t longest_gap_nanoseconds;
  uint64_t cycles;
};

// `limit_reasons` are NVML's clocks event reasons, and `rated_mhz` is the highest clock.
Disturbance Interpret(const Watch& watch, uint64_t limit_reasons, double rated_mhz);

// Not thread-safe. The device must outlive it.
class Sentinel {
 public:
  static const char kSource[];  // Follows the Witness's.

  // Without NVML, throttling goes unseen.
  explicit Sentinel(Device& device);

  // `harness` has kSource.
  absl::StatusOr<Disturbance> Probe(Program& harness);

 private:
  Device& device_;
  std::unique_ptr<Memory> results_;
  void* nvml_device_ = nullptr;
  int (*get_reasons_)(void*, uint64_t*) = nullptr;
};

}  // namespace kernelgate::cuda

#endif  // KERNELGATE_DEVICES_CUDA_SENTINEL_H_
