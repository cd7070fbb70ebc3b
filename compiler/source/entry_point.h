// The function that is appended to a submission. It checks `solve`'s signature, and is how a
// recorder calls `solve`. It needs include/kernelgate/entry.h.

#ifndef KERNELGATE_COMPILER_SOURCE_ENTRY_POINT_H_
#define KERNELGATE_COMPILER_SOURCE_ENTRY_POINT_H_

#include <string>
#include <vector>

namespace kernelgate {

inline constexpr char kEntryPoint[] = "__kg_entry";
inline constexpr char kHiddenEntryPoint[] = "the file's macros hide solve from the grader";
inline constexpr char kSolveIsKernel[] =
    "solve must not be __global__: it is the host function that launches kernels";

// `types` are those of `solve`'s parameters, and `declaration` is shown if they do not match. The
// entry point is a kernel, so that NVRTC compiles the launcher too.
std::string EntryPointSource(const std::vector<std::string>& types, const std::string& declaration);

// The same as a host function, which takes an array with a 64-bit word for each argument. It
// comes with an initialiser that lets the recorder act before any of the file's own.
std::string NativeEntryPointSource(const std::vector<std::string>& types,
                                   const std::string& declaration);

}  // namespace kernelgate

#endif  // KERNELGATE_COMPILER_SOURCE_ENTRY_POINT_H_
