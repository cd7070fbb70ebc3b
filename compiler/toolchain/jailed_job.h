// Runs one of the compiler's jailed processes, and says whose failure a bad end is.

#ifndef KERNELGATE_COMPILER_TOOLCHAIN_JAILED_JOB_H_
#define KERNELGATE_COMPILER_TOOLCHAIN_JAILED_JOB_H_

#include <filesystem>
#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "base/status_macros.h"
#include "devices/fault.h"
#include "sandbox/sandbox.h"

namespace kernelgate {

// Whether the input drove the process to this end, rather than the machine or an operator.
bool IsDueToInput(const sandbox::Result& result);

// UNAVAILABLE for a process that was killed from outside, CANCELLED for one that its supervisor
// stopped, and otherwise INTERNAL.
absl::Status GraderFailure(absl::string_view what, const sandbox::Result& result,
                           const sandbox::Limits& limits);

// For after a program has failed: RESOURCE_EXHAUSTED if it may have run out of space or of
// inodes in `folder`.
absl::Status CheckRoomIn(const std::filesystem::path& folder);

// The same for the folder in which TempDir makes its own.
absl::Status CheckRoomForTemporaryFiles();

// Sends a job its one request. If the input ends the job, the reply holds that as a fault.
template <typename Reply>
absl::StatusOr<Reply> RunJob(const sandbox::Sandbox& sandbox, const sandbox::Command& command,
                             const std::string& request, absl::string_view what,
                             v1::Verdict verdict, std::string* output = nullptr) {
  KG_ASSIGN_OR_RETURN(const std::unique_ptr<sandbox::Child> child, sandbox.Start(command));
  const absl::Status sent = child->channel().Send(request);
  absl::StatusOr<Reply> reply = sent.ok() ? child->channel().ReceiveAs<Reply>() : sent;
  if (output != nullptr) *output = child->Output();
  if (reply.ok() || !absl::IsUnavailable(reply.status())) return reply;
  const sandbox::Result& result = child->Wait();
  if (!IsDueToInput(result)) return GraderFailure(what, result, command.limits);
  Reply ended;
  *ended.mutable_fault() =
      MakeFault(verdict, absl::StrCat(what, " ", Describe(result, command.limits)));
  return ended;
}

}  // namespace kernelgate

#endif  // KERNELGATE_COMPILER_TOOLCHAIN_JAILED_JOB_H_
