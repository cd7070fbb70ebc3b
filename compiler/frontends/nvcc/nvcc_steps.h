// The programs that nvcc would run on a file, as nvcc itself lists them.

#ifndef KERNELGATE_COMPILER_FRONTENDS_NVCC_NVCC_STEPS_H_
#define KERNELGATE_COMPILER_FRONTENDS_NVCC_NVCC_STEPS_H_

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "compiler/toolchain/host_compiler.h"
#include "compiler/toolchain/jailed_build_dir.h"

namespace kernelgate {

// Files in the build folder. No file of an answer has one of these endings.
inline constexpr char kNvccInput[] = "entry.cuda";
inline constexpr char kNvccPtx[] = "entry.ptx";
inline constexpr char kNvccEmbeddedCode[] = "entry.fatbin.c";
inline constexpr char kNvccLauncher[] = "launcher.so";

struct NvccSteps {
  // From kNvccInput to kNvccPtx and kNvccLauncher. Machine code is made elsewhere and the launcher
  // holds none, so ptxas and fatbinary are left out, and the caller writes kNvccEmbeddedCode.
  static absl::StatusOr<NvccSteps> Ask(const JailedBuildDir& build_dir,
                                       const std::filesystem::path& nvcc, const HostCompiler& host,
                                       const std::vector<std::string>& options);

  std::vector<CommandLine> lines;
  std::vector<std::string> environment;
  std::string compiler;  // "nvcc 13.0"
};

}  // namespace kernelgate

#endif  // KERNELGATE_COMPILER_FRONTENDS_NVCC_NVCC_STEPS_H_
