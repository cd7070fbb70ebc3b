// Tells a file that is wrong from one that needs something which this grader lacks.
//
// Both fail to compile. The second kind stops at a name or a header that really exists, and
// invents none.

#ifndef KERNELGATE_COMPILER_DIAGNOSTICS_UNSUPPORTED_H_
#define KERNELGATE_COMPILER_DIAGNOSTICS_UNSUPPORTED_H_

#include <filesystem>
#include <string>

#include "absl/status/statusor.h"
#include "compiler/compilation.h"
#include "compiler/source/source.h"
#include "devices/fault.h"

namespace kernelgate {

struct InstalledParts {
  std::filesystem::path headers;  // The installation's.
  std::filesystem::path toolkit;  // The toolkit's headers.
  std::filesystem::path cutlass;  // Empty if there is none.
  absl::Status nvcc;              // Why there is none.
};

// What to say in place of the compile error of `failed`, if anything.
absl::StatusOr<Finding> ExplainUnsupported(const Source& source, const Compilation& failed,
                                           const InstalledParts& installed);

// The finding for a launcher's call of `symbol`, which is spelled like one of CUDA's or HIP's
// functions and which neither the file nor the recorder defines.
absl::StatusOr<ipc::Fault> ExplainMissingApiFunction(const std::filesystem::path& toolkit,
                                                     const std::string& symbol);

}  // namespace kernelgate

#endif  // KERNELGATE_COMPILER_DIAGNOSTICS_UNSUPPORTED_H_
