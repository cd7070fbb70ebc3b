// Which names and headers exist in CUDA and ROCm, whether or not this grader has them.
//
// A file that needs a real one may be UNSUPPORTED. A file that invents one is wrong.

#ifndef KERNELGATE_COMPILER_DIAGNOSTICS_REAL_NAMES_H_
#define KERNELGATE_COMPILER_DIAGNOSTICS_REAL_NAMES_H_

#include <filesystem>
#include <string>

#include "absl/status/statusor.h"

namespace kernelgate {

// Whether it is spelled as the names of CUDA's and HIP's APIs are, such as cudaBanana.
bool LooksLikeApiName(const std::string& name);

// `toolkit` is the CUDA toolkit's folder of headers. An error if they cannot be read.
absl::StatusOr<bool> IsCudaName(const std::filesystem::path& toolkit, const std::string& name);

// Of HIP's runtime API, or built into clang for AMD GPUs.
bool IsRocmName(const std::string& name);

// Of the namespaces cub, hipcub, wmma and cooperative_groups.
bool IsLibraryMember(const std::string& name);

// The headers of the larger libraries are too many to list. Where such a library is not installed,
// any header in one of its real subfolders counts. `cutlass` is empty if CUTLASS is not.
bool IsRocmHeader(const std::filesystem::path& toolkit, const std::string& name);
bool IsCutlassHeader(const std::filesystem::path& cutlass, const std::string& name);
bool IsToolkitHeader(const std::filesystem::path& toolkit, const std::string& name);

}  // namespace kernelgate

#endif  // KERNELGATE_COMPILER_DIAGNOSTICS_REAL_NAMES_H_
