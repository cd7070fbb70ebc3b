// Checks and helpers for launch plans.

#ifndef KERNELGATE_DEVICES_PLAN_H_
#define KERNELGATE_DEVICES_PLAN_H_

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "devices/fault.h"
#include "kernelgate/worker/worker.pb.h"

namespace kernelgate {

// A plan comes from submitted code. This checks all that can be checked without the kernels, and
// must pass before the plan is used in any way. `arguments` are the task's buffers.
Finding ValidatePlan(const worker::Plan& plan, const std::vector<worker::Mapping>& arguments,
                     const worker::Target& target);

// A native launcher can forge any plan. This checks that its kernels and variables are the
// module's.
Finding CheckAgainstModule(const worker::Plan& plan, const worker::Symbols& symbols);

// What to add to the message of a finding against a plan: lines on the runtime calls that failed
// while it was recorded, each starting with a newline. Empty if none did.
std::string FailedCallsNote(const worker::Plan& plan);

// Whether any two of its steps may run side by side.
bool HasBranches(const worker::Plan& plan);

// The plan's allocations, without `mapped_bytes`.
std::vector<worker::Mapping> ScratchMappings(const worker::Plan& plan);

// Replaces each recorded address of a module variable with where it is now. `address_of` returns 0
// for a variable that the loaded module lacks.
worker::Plan RelocateVariables(worker::Plan plan,
                               const std::function<uint64_t(const std::string&)>& address_of);

inline uint64_t Volume(const worker::Extent& extent) {
  return uint64_t{extent.x()} * extent.y() * extent.z();
}

}  // namespace kernelgate

#endif  // KERNELGATE_DEVICES_PLAN_H_
