#include "graders/gates/progress.h"

#include <utility>

namespace kernelgate {

absl::Status Announce(const Requester& requester, v1::Gate gate, size_t done, size_t total,
                      std::string activity) {
  v1::Progress step;
  step.set_gate(gate);
  step.set_done(static_cast<int32_t>(done));
  step.set_total(static_cast<int32_t>(total));
  step.set_activity(std::move(activity));
  if (requester.show) requester.show(step);
  return requester.claimant.IsWanted() ? absl::OkStatus() : absl::CancelledError("cancelled");
}

}  // namespace kernelgate
