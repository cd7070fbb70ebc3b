// Makes compilers' messages easier to read. Only wording comes from here, never a verdict.

#ifndef KERNELGATE_COMPILER_DIAGNOSTICS_H_
#define KERNELGATE_COMPILER_DIAGNOSTICS_H_

#include <string>

#include "absl/strings/string_view.h"

namespace kernelgate {

// One line that says why a compilation failed.
std::string FirstError(absl::string_view log);

// Replaces "ptxas kernels.ptx, line 57;" with "solution.cu(12):" where the PTX's line tables allow.
std::string WithSourceLines(absl::string_view log, absl::string_view ptx);

}  // namespace kernelgate

#endif  // KERNELGATE_COMPILER_DIAGNOSTICS_H_
