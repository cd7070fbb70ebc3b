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
#include "compiler/source/source_set.h"
#include "devices/fault.h"

namespace kernelgate {

struct InstalledParts {
  std::filesystem::path headers;  // The installation's.
  std::filesystem::path toolkit;  // The toolkit's headers.
  std::filesystem::path cutlass;  // Empty if there is none.
  absl::Status nvcc;              // Why there is none.
};

// What decides which real names and headers a compiler lacks.
struct CompilerKind {
  bool for_amd = false;
  bool lacks_host_headers =
      false;  // It has no standard library, and only part of the runtime's API.
};

// What to say in place of the compile error of `failed`, if anything.
absl::StatusOr<Finding> ExplainUnsupported(const SourceSet& sources, const Compilation& failed,
                                           const CompilerKind& kind,
                                           const InstalledParts& installed);

// The finding for a launcher's call of `symbol`, which is spelled like one of CUDA's or HIP's
// functions and which neither the file nor the recorder defines.
absl::StatusOr<ipc::Fault> ExplainMissingApiFunction(const std::filesystem::path& toolkit,
                                                     const std::string& symbol);

}  // namespace kernelgate

#endif  // KERNELGATE_COMPILER_DIAGNOSTICS_UNSUPPORTED_H_
