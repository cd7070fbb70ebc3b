// The hipRTC route, for AMD targets: an answer becomes a code object, and a launcher for the native
// recorder.
//
// hipRTC compiles only kernels. clang then compiles the same text for the host, against hipRTC's
// own header, and the linker makes a library of that. Each runs jailed. ROCm is looked for at each
// call, since each architecture may need another version.

#ifndef KERNELGATE_COMPILER_FRONTENDS_HIP_HIPRTC_FRONTEND_H_
#define KERNELGATE_COMPILER_FRONTENDS_HIP_HIPRTC_FRONTEND_H_

#include <filesystem>
#include <memory>
#include <vector>

#include "compiler/frontends/cpp/cpp_frontend.h"

namespace kernelgate {

class HiprtcFrontend : public CppFrontend {
 public:
  static constexpr char kRoute[] = "hiprtc";
  // What its jailed processes may read, beyond the installation and a temporary folder.
  static std::vector<std::filesystem::path> ReadableFolders(const Toolchain& toolchain,
                                                            const Installation& installation);

  explicit HiprtcFrontend(std::shared_ptr<const CppTools> tools);

  bool CompilesFor(const ipc::Target& target) const override;
  absl::Status CheckInstalled(const ipc::Target& target) const override;
  absl::StatusOr<Compilation> CompileTrusted(const sandbox::Sandbox& sandbox,
                                             const ipc::Target& target,
                                             const Source& source) const override;

 private:
  absl::StatusOr<CppProgram> Compile(const sandbox::Sandbox& sandbox, const ipc::Target& target,
                                     const FrontendInput& input) const override;
  absl::StatusOr<Recording> Record(
      const sandbox::Sandbox& sandbox, const ipc::Target& target, const CppProgram& program,
      const std::vector<ipc::RecordRequest::Call>& calls) const override;
};

}  // namespace kernelgate

#endif  // KERNELGATE_COMPILER_FRONTENDS_HIP_HIPRTC_FRONTEND_H_
