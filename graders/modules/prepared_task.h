// A module as a Task like any other, once the jail has recorded it.

#ifndef KERNELGATE_GRADERS_MODULES_PREPARED_TASK_H_
#define KERNELGATE_GRADERS_MODULES_PREPARED_TASK_H_

#include <memory>
#include <string>

#include "absl/status/status.h"
#include "catalog/task.h"
#include "kernelgate/ipc/call.pb.h"
#include "kernelgate/ipc/module.pb.h"

namespace kernelgate {

ipc::ModuleJob JobFor(const Task& task, ipc::ModuleJob::Subject subject);

// Why a recording cannot be a task. Empty if it can.
std::string FindFlaw(const ipc::RecordedTask& recorded);

// `task` with buffers, a cost, and one timed case. It has the distributions that the audit has
// kept, or before the audit all that there are. The recording must have no flaw.
Task WithPreparation(Task task, std::shared_ptr<const ipc::PreparedTask> prepared);

// Whether the emulator runs it in a moment.
bool IsSmall(const ipc::RecordedTask& recorded);

// Of all its outputs. The recording must have no flaw.
int64_t OutputElements(const ipc::RecordedTask& recorded);

// FAILED_PRECONDITION, with the reason, if the audit has refused the task.
absl::Status CheckAccepted(const Task& task, const ipc::PreparedTask& prepared);

}  // namespace kernelgate

#endif  // KERNELGATE_GRADERS_MODULES_PREPARED_TASK_H_
