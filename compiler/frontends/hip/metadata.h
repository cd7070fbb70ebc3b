// What a code object's metadata says of its kernels, read through comgr.

#ifndef KERNELGATE_COMPILER_FRONTENDS_HIP_METADATA_H_
#define KERNELGATE_COMPILER_FRONTENDS_HIP_METADATA_H_

#include <string>

#include "absl/status/status.h"
#include "kernelgate/ipc/jobs.pb.h"

namespace kernelgate::hip {

// Adds the kernels to `symbols`. INVALID_ARGUMENT if the metadata cannot be read. Only for a jailed
// job: it parses what a submission can shape, and frees nothing.
absl::Status ReadKernels(const std::string& comgr_library, const std::string& code_object,
                         ipc::Symbols& symbols);

}  // namespace kernelgate::hip

#endif  // KERNELGATE_COMPILER_FRONTENDS_HIP_METADATA_H_
