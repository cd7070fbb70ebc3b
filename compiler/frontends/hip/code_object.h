// The variables of a code object, from its ELF tables.

#ifndef KERNELGATE_COMPILER_FRONTENDS_HIP_CODE_OBJECT_H_
#define KERNELGATE_COMPILER_FRONTENDS_HIP_CODE_OBJECT_H_

#include "absl/status/status.h"
#include "kernelgate/ipc/jobs.pb.h"

namespace kernelgate::hip {

// Sets `has_variables` and the symbols' variables from `cubin`. INVALID_ARGUMENT names a symbol
// that is used and not defined, with which no GPU could load it.
absl::Status ReadVariables(ipc::Module& module);

}  // namespace kernelgate::hip

#endif  // KERNELGATE_COMPILER_FRONTENDS_HIP_CODE_OBJECT_H_
