// The nvcc route, which defines what CUDA C++ means. nvcc's own programs make PTX and a launcher
// for the native recorder, and ptxas makes the machine code.
//
// The host's pass runs beside the device's, and then the host compiler beside the rest of that and
// ptxas. What is reported is what would be if they had run in turn. Units are compiled one after
// another, each to a module of its own, and their host code is linked.

#ifndef KERNELGATE_COMPILER_FRONTENDS_NVCC_NVCC_FRONTEND_H_
#define KERNELGATE_COMPILER_FRONTENDS_NVCC_NVCC_FRONTEND_H_

#include <atomic>
#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "compiler/frontends/cpp/cpp_frontend.h"
#include "compiler/frontends/nvcc/nvcc_build.h"

namespace kernelgate {

class NvccFrontend : public CppFrontend {
 public:
  static constexpr char kRoute[] = "nvcc";
  // What its jailed processes may read, beyond the installation and a temporary folder.
  static std::vector<std::filesystem::path> ReadableFolders(const Toolchain& toolchain,
                                                            const Installation& installation);

  explicit NvccFrontend(std::shared_ptr<const CppTools> tools);

  bool CompilesFor(const ipc::Target& target) const override;
  absl::Status CheckInstalled(const ipc::Target& target) const override;

 private:
  absl::StatusOr<CppProgram> Compile(const sandbox::Sandbox& sandbox, const ipc::Target& target,
                                     const FrontendInput& input) const override;
  absl::StatusOr<Recording> Record(
      const sandbox::Sandbox& sandbox, const ipc::Target& target, const CppProgram& program,
      const std::vector<ipc::RecordRequest::Call>& calls) const override;

  // Runs one unit's steps, and ptxas beside the last of them. The finding is that of either.
  absl::StatusOr<AssembledPtx> CompileUnit(const sandbox::Sandbox& sandbox,
                                           const ipc::Target& target, const SourceSet& sources,
                                           const std::vector<std::string>& options,
                                           const NvccSteps& steps, JailedBuildDir& build_dir) const;
  // For after the step of that index has failed: INTERNAL if a trivial file does not get past it.
  absl::Status CheckStepWorks(const sandbox::Sandbox& sandbox,
                              const std::vector<std::string>& options, size_t step) const;
  void NoteWorkingSteps(size_t count) const;

  // How many of the steps have been seen to work.
  mutable std::atomic<size_t> proven_steps_ = 0;
};

}  // namespace kernelgate

#endif  // KERNELGATE_COMPILER_FRONTENDS_NVCC_NVCC_FRONTEND_H_
