// Points ptxas's messages at the author's file. Only the wording changes; no verdict depends on it.

#ifndef KERNELGATE_COMPILER_SOURCE_LINES_H_
#define KERNELGATE_COMPILER_SOURCE_LINES_H_

#include <string>

#include "absl/strings/string_view.h"

namespace kernelgate {

// Replaces "ptxas kernels.ptx, line 57;" with "solution.cu(12):" where the PTX's line tables allow.
std::string WithSourceLines(absl::string_view log, absl::string_view ptx);

}  // namespace kernelgate

#endif  // KERNELGATE_COMPILER_SOURCE_LINES_H_
