// Gates 2 and 3 of one submission, with the retries and regrades that a verdict may need.

#ifndef KERNELGATE_GRADERS_GATES_DEVICE_GATES_H_
#define KERNELGATE_GRADERS_GATES_DEVICE_GATES_H_

#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "graders/session/card.h"

namespace kernelgate {

struct DeviceGatesResult {
  Trials trials;  // Of every attempt. If one has failed, it is the last.
  bool correct = false;
  std::optional<std::vector<Measurement>> measured;  // If gate 3 passed.
  bool thorough = false;
  std::string output;
  std::vector<std::string> notes;
  absl::Duration correctness_time;
  absl::Duration timing_time;
  // As in Phases.
  absl::Duration device_wait;
  absl::Duration device_time;
};

// Runs gate 3 only on a device that has a time, and beside it the check of gate 2's tiny problems
// for races. Waits for the device.
absl::StatusOr<DeviceGatesResult> RunDeviceGates(Card& card, const Task& task,
                                                 const ipc::Code& code,
                                                 absl::Span<const PlannedProblem> secret,
                                                 absl::Span<const PlannedProblem> timed,
                                                 bool thorough, const Requester& requester);

// UNAVAILABLE if the judge can no longer use its device.
absl::StatusOr<Disturbance> ProbeOrLose(Card& card);

}  // namespace kernelgate

#endif  // KERNELGATE_GRADERS_GATES_DEVICE_GATES_H_
