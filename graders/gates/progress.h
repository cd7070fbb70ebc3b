// How a grade tells its caller where it is, and learns that it is no longer wanted.

#ifndef KERNELGATE_GRADERS_GATES_PROGRESS_H_
#define KERNELGATE_GRADERS_GATES_PROGRESS_H_

#include <functional>
#include <string>

#include "absl/status/status.h"
#include "kernelgate/ipc/call.pb.h"
#include "scheduler/claimant.h"

namespace kernelgate {

struct CallListener {
  // As in Claimant.
  std::function<bool()> wanted = nullptr;
  // Called on the call's own thread, before each step. It may be empty.
  std::function<void(const v1::Progress&)> show = nullptr;
};

// Whose call it is, and who listens to it. The default is the grader itself, which never cancels.
struct Requester {
  static Requester Of(const ipc::Call& call, const CallListener& listener) {
    return {{call.spec().owner(), call.priority(), listener.wanted}, listener.show};
  }

  Claimant claimant = {};
  std::function<void(const v1::Progress&)> show = nullptr;
};

// Tells the requester about a step. CANCELLED if the work is no longer wanted.
absl::Status Announce(const Requester& requester, v1::Gate gate, size_t done, size_t total,
                      std::string activity);

}  // namespace kernelgate

#endif  // KERNELGATE_GRADERS_GATES_PROGRESS_H_
