// Checks and helpers for launch plans.

#ifndef KERNELGATE_DEVICES_PLAN_H_
#define KERNELGATE_DEVICES_PLAN_H_

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "devices/fault.h"
#include "kernelgate/ipc/jobs.pb.h"

namespace kernelgate {

// A plan comes from submitted code. This checks all that can be checked without the kernels, and
// must pass before the plan is used in any way. `arguments` are the task's buffers.
Finding ValidatePlan(const ipc::Plan& plan, const std::vector<ipc::Mapping>& arguments,
                     const ipc::Target& target);

// A native launcher can forge any plan. This checks that its kernels and variables are the
// module's.
Finding CheckAgainstModule(const ipc::Plan& plan, const ipc::Symbols& symbols);

// What to add to the message of a finding against a plan: lines on the runtime calls that failed
// while it was recorded, each starting with a newline. Empty if none did.
std::string FailedCallsNote(const ipc::Plan& plan);

// Whether any two of its steps may run side by side.
bool HasBranches(const ipc::Plan& plan);

// The plan's allocations, without `mapped_bytes`.
std::vector<ipc::Mapping> ScratchMappings(const ipc::Plan& plan);

// Replaces each recorded address of a module variable with where it is now. `address_of` returns 0
// for a variable that the loaded module lacks.
ipc::Plan RelocateVariables(ipc::Plan plan,
                            const std::function<uint64_t(const std::string&)>& address_of);

inline uint64_t Volume(const ipc::Extent& extent) {
  return uint64_t{extent.x()} * extent.y() * extent.z();
}

}  // namespace kernelgate

#endif  // KERNELGATE_DEVICES_PLAN_H_
