// The kernel that is appended to a submission. It checks `solve`'s signature, and calls `solve` so
// that NVRTC compiles the launcher too.

#ifndef KERNELGATE_COMPILER_ENTRY_POINT_H_
#define KERNELGATE_COMPILER_ENTRY_POINT_H_

#include <string>
#include <vector>

namespace kernelgate {

inline constexpr char kEntryPoint[] = "__kg_entry";

// `types` are those of `solve`'s parameters, and `declaration` is shown if they do not match.
std::string EntryPointSource(const std::vector<std::string>& types, const std::string& declaration);

}  // namespace kernelgate

#endif  // KERNELGATE_COMPILER_ENTRY_POINT_H_
