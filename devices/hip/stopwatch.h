// Times a graph on one stream: spin, evict the caches, start event, the graph, stop event.
//
// The events stay outside the graph, since ROCm does not time those inside one. The spin holds the
// stream back until the host has queued the rest, so that no launch gap is timed.

#ifndef KERNELGATE_DEVICES_HIP_STOPWATCH_H_
#define KERNELGATE_DEVICES_HIP_STOPWATCH_H_

#include <memory>

#include "absl/status/statusor.h"
#include "devices/hip/loaded_module.h"
#include "devices/hip/plan_graph.h"
#include "devices/hip/runtime.h"

namespace kernelgate::hip {

// The runtime must outlive it. What it has on the device lasts as long as the process.
class Stopwatch {
 public:
  static absl::StatusOr<std::unique_ptr<Stopwatch>> Create(const Runtime& runtime,
                                                           const ipc::Module& harness,
                                                           uint64_t cache_bytes);

  // Returns the microseconds between the events, once the whole device is idle. ABORTED for a
  // kernel's fault, after which the runtime must not be used again.
  absl::StatusOr<double> Time(const PlanGraph& graph);

 private:
  explicit Stopwatch(const Runtime& runtime) : runtime_(runtime) {}
  absl::Status QueueLeadIn(int steps);
  absl::Status RunToEnd(const PlanGraph& graph);

  const Runtime& runtime_;
  std::unique_ptr<LoadedModule> harness_;
  Stream stream_ = nullptr;
  Event start_ = nullptr;
  Event stop_ = nullptr;
  void* ballast_ = nullptr;  // Zeros.
  uint64_t ballast_bytes_ = 0;
  uint64_t patience_ = 1;  // Multiplies the spin.
};

}  // namespace kernelgate::hip

#endif  // KERNELGATE_DEVICES_HIP_STOPWATCH_H_
