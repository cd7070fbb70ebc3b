// A Grader as the service sees it, whether it is in this process or in the judge's.

#ifndef KERNELGATE_SERVER_GRADING_H_
#define KERNELGATE_SERVER_GRADING_H_

#include <functional>

#include "absl/status/statusor.h"
#include "kernelgate/worker/judge.pb.h"
#include "tasks/task.h"

namespace kernelgate {

// Thread-safe. Errors are the grader's own, so none is INVALID_ARGUMENT or NOT_FOUND.
class Grading {
 public:
  // Returning false cancels the grade at one of its next steps.
  using Listener = std::function<bool(const v1::Progress&)>;

  virtual ~Grading() = default;

  // Makes the grader, or a new one if the last was lost. An error says why nothing can be graded.
  virtual absl::Status Prepare() = 0;

  // What it grades on. Prepares, unless it has done so before.
  virtual absl::StatusOr<v1::Environment> Describe() = 0;

  // `listener` may be empty. UNAVAILABLE means that the call was cut short, and may be made again.
  // ABORTED means that the device was disturbed.
  virtual absl::StatusOr<worker::JudgeResult> Run(const Task& task, const worker::JudgeCall& call,
                                                  const Listener& listener) = 0;

  // How many kernels it can time at once.
  virtual int cards() const { return 1; }

  // Cuts short what is running, if it can, for good.
  virtual void Interrupt() = 0;
};

// Two codes tell a client that its request was at fault. The grader's failures must not use them.
inline absl::Status AsGraderFailure(const absl::Status& status) {
  const bool misleading = absl::IsInvalidArgument(status) || absl::IsNotFound(status);
  return misleading ? absl::InternalError(status.message()) : status;
}

}  // namespace kernelgate

#endif  // KERNELGATE_SERVER_GRADING_H_
