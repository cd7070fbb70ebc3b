// The targets that gate 1 can be asked for without their device.

#ifndef KERNELGATE_COMPILER_TARGETS_H_
#define KERNELGATE_COMPILER_TARGETS_H_

#include <string>

#include "absl/status/statusor.h"
#include "kernelgate/ipc/jobs.pb.h"

namespace kernelgate {

// INVALID_ARGUMENT lists the architectures that there are.
absl::StatusOr<ipc::Target> FindTarget(const std::string& architecture);

}  // namespace kernelgate

#endif  // KERNELGATE_COMPILER_TARGETS_H_
