// Makes compilers' messages easier to read. Only wording and reports come from here, never a
// verdict.

#ifndef KERNELGATE_COMPILER_DIAGNOSTICS_DIAGNOSTICS_H_
#define KERNELGATE_COMPILER_DIAGNOSTICS_DIAGNOSTICS_H_

#include <cstdint>
#include <map>
#include <string>

#include "absl/strings/string_view.h"
#include "compiler/source/source.h"

namespace kernelgate {

// One line that says why a compilation failed.
std::string FirstError(absl::string_view log);

// What to add to `error` if it comes of using a type of solve's signature without its header.
std::string MissingHeaderHint(const Source& source, absl::string_view error);

// Replaces "ptxas kernels.ptx, line 57;" with "solution.cu(12):" where the PTX's line tables allow.
std::string WithSourceLines(absl::string_view log, absl::string_view ptx);

// By symbol, the bytes that each thread spills, from the warnings of `ptxas --warn-on-spills`.
std::map<std::string, uint32_t> SpilledBytes(absl::string_view log);

}  // namespace kernelgate

#endif  // KERNELGATE_COMPILER_DIAGNOSTICS_DIAGNOSTICS_H_
