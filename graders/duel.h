// Times a source against its base.
//
// A runner's times differ from the next one's by more than its own trials show. So the unit is a
// round, which times each side once in a fresh runner, and the order alternates to cancel drift.

#ifndef KERNELGATE_GRADERS_DUEL_H_
#define KERNELGATE_GRADERS_DUEL_H_

#include "absl/status/statusor.h"
#include "graders/examination.h"

namespace kernelgate {

struct Contender {
  const worker::Code& code;
  absl::Span<const Job> secret;
  absl::Span<const Job> timed;  // The same problems on both sides.
};

// `examination` is the head's, which has passed. Its further trials are added to it, and one that
// fails is as final as any: `measured` is then cleared, and the result means nothing. If it was
// thorough, so is every round of both sides.
absl::StatusOr<v1::Comparison> RunDuel(Rig& rig, const Task& task, const Contender& base,
                                       const Contender& head, double threshold,
                                       const ProgressCallback& progress, Examination& examination);

v1::Comparison BaseFailed(double threshold, const std::string& why);

}  // namespace kernelgate

#endif  // KERNELGATE_GRADERS_DUEL_H_
