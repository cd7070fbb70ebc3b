// Times a source against its base.
//
// A runner's times differ from the next one's by more than its own trials show. So the unit is a
// round, which times each side once in a fresh runner, and the order alternates to cancel drift.

#ifndef KERNELGATE_GRADERS_TIMING_PAIRED_TIMING_H_
#define KERNELGATE_GRADERS_TIMING_PAIRED_TIMING_H_

#include "absl/status/statusor.h"
#include "graders/gates/device_gates.h"

namespace kernelgate {

struct CompiledSide {
  const ipc::Code& code;
  absl::Span<const PlannedProblem> secret;
  absl::Span<const PlannedProblem> timed;  // The same problems on both sides.
};

// `gates` is the head's, which has passed. Its further trials are added to it, and one that
// fails is as final as any: `measured` is then cleared, and the result means nothing. If it was
// thorough, so is every round of both sides.
absl::StatusOr<v1::Comparison> RunPairedTiming(Card& card, const Task& task,
                                               const CompiledSide& base, const CompiledSide& head,
                                               double threshold, const Requester& requester,
                                               DeviceGatesResult& gates);

v1::Comparison BaseFailed(double threshold, const std::string& why);

}  // namespace kernelgate

#endif  // KERNELGATE_GRADERS_TIMING_PAIRED_TIMING_H_
