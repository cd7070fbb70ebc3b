// The nvcc route, which defines what CUDA C++ means. nvcc's own programs make PTX and a launcher
// for the native recorder, and ptxas makes the machine code.

#ifndef KERNELGATE_COMPILER_FRONTENDS_NVCC_NVCC_FRONTEND_H_
#define KERNELGATE_COMPILER_FRONTENDS_NVCC_NVCC_FRONTEND_H_

#include <atomic>
#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "compiler/frontends/cpp/cpp_frontend.h"
#include "compiler/toolchain/jailed_build_dir.h"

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

  // Runs up to `count` of nvcc's steps, and returns how many worked. Sets the compiler's name, and
  // the finding of a step that fails.
  absl::StatusOr<size_t> RunSteps(JailedBuildDir& build_dir,
                                  const std::vector<std::string>& options, size_t count,
                                  Compilation& compilation) const;
  // Gives the launcher, and a module that has only its PTX, which is not yet read.
  absl::StatusOr<CppProgram> RunNvcc(const sandbox::Sandbox& sandbox, const ipc::Target& target,
                                     const FrontendInput& input) const;

  // How many of the steps have been seen to work.
  mutable std::atomic<size_t> proven_steps_ = 0;
};

}  // namespace kernelgate

#endif  // KERNELGATE_COMPILER_FRONTENDS_NVCC_NVCC_FRONTEND_H_
