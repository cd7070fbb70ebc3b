// A second clock around the two events, which a kernel cannot set back.
//
// The driver keeps an event's time in memory that kernels can write, at an address that does not
// change. One store there makes any kernel seem to take no time. So a kernel of ours reads the
// GPU's timer just before the start event, and seals the reading with a key that it then erases.
// Another reads the timer after the stop event, when the submission has ended.
//
// The events are the finer clock, so they decide unless they give less than the witness has seen.

#ifndef KERNELGATE_DEVICES_CUDA_WITNESS_H_
#define KERNELGATE_DEVICES_CUDA_WITNESS_H_

#include <cstdint>
#include <vector>

#include "absl/status/statusor.h"
#include "devices/cuda/driver.h"

namespace kernelgate::cuda {

// Its memory lasts as long as the process.
class Witness {
 public:
  static const char kSource[];
  // It learns its own overhead from this many launches, which must be trusted ones.
  static constexpr size_t kTrustedLaunches = 9;

  static absl::StatusOr<Witness> Create(const Driver& driver);

  // Kernels of kSource, for before the start event and after the stop event.
  ipc::Plan::Launch Opening() const;
  ipc::Plan::Launch Closing() const;

  // Makes the next launches the trusted ones.
  void Forget() { overheads_us_.clear(); }

  // Call it before each launch.
  absl::Status DrawKey();

  // The time of the launch that has ended. ABORTED if a kernel has broken the seal.
  absl::StatusOr<double> Confirm(const Driver& driver, double event_us);

 private:
  Witness() = default;

  uint64_t key_[2] = {};
  // Host memory, since an upload would leave a copy in the driver's buffers.
  volatile uint64_t* handed_key_ = nullptr;
  CUdeviceptr readings_ = 0;
  double slack_us_ = 0;
  // By how much the witness's time exceeded the events' in the trusted launches. In order.
  std::vector<double> overheads_us_;
};

}  // namespace kernelgate::cuda

#endif  // KERNELGATE_DEVICES_CUDA_WITNESS_H_
