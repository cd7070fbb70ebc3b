// Finds the modules of a piece of code.

#ifndef KERNELGATE_DEVICES_CODE_H_
#define KERNELGATE_DEVICES_CODE_H_

#include <cstdint>

#include "absl/status/statusor.h"
#include "kernelgate/ipc/jobs.pb.h"

namespace kernelgate {

// The module that a launch or a variable of a plan names, or null if `code` has too few.
inline const ipc::Module* FindModule(const ipc::Code& code, uint32_t index) {
  return int64_t{index} < code.modules_size() ? &code.modules(static_cast<int>(index)) : nullptr;
}

// For the grader's own kernels, which are launched by name alone. INTERNAL unless `code` is exactly
// one module.
inline absl::StatusOr<const ipc::Module*> OnlyModule(const ipc::Code& code) {
  if (code.modules_size() == 1) return &code.modules(0);
  return absl::InternalError("the grader's own kernels must be one module");
}

}  // namespace kernelgate

#endif  // KERNELGATE_DEVICES_CODE_H_
