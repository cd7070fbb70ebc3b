// Records a launcher that is machine code for the host: the server's side of
// compiler/record/native/.
//
// Such a launcher owns its process. So each call gets a new one, which can read nothing but the
// system's libraries, and from the moment that it is ready all that it does is the launcher's
// doing.

#ifndef KERNELGATE_COMPILER_RECORD_NATIVE_RECORDING_H_
#define KERNELGATE_COMPILER_RECORD_NATIVE_RECORDING_H_

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "base/installation.h"
#include "compiler/compilation.h"
#include "sandbox/sandbox.h"

namespace kernelgate {

// `launcher` is a shared library, and `code` has the one module whose kernels it launches. The
// calls share the CPU time of `limits`. An error is the grader's own failure, or CANCELLED.
absl::StatusOr<Recording> RecordNatively(const sandbox::Sandbox& sandbox,
                                         const Installation& installation,
                                         const ipc::Target& target, const std::string& launcher,
                                         const ipc::Code& code,
                                         const std::vector<ipc::RecordRequest::Call>& calls,
                                         sandbox::Limits limits);

}  // namespace kernelgate

#endif  // KERNELGATE_COMPILER_RECORD_NATIVE_RECORDING_H_
