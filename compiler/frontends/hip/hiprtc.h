// The hipRTC route: a source becomes a code object, and a launcher for the native recorder.
//
// hipRTC compiles only kernels. clang then compiles the same text for the host, against hipRTC's
// own header, and the linker makes a library of that. Each runs jailed.

#ifndef KERNELGATE_COMPILER_FRONTENDS_HIP_HIPRTC_H_
#define KERNELGATE_COMPILER_FRONTENDS_HIP_HIPRTC_H_

#include <filesystem>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "base/installation.h"
#include "compiler/compilation.h"
#include "compiler/frontends/hip/options.h"
#include "compiler/frontends/hip/toolchain.h"
#include "compiler/source/source.h"
#include "compiler/toolchain/host_compiler.h"
#include "sandbox/sandbox.h"

namespace kernelgate {

// Immutable. An error status is the grader's own failure.
class Hiprtc {
 public:
  using Folders = std::vector<std::filesystem::path>;

  // What hipRTC and clang may read while they compile a submission, beyond hipRTC's libraries.
  static Folders ReadableByBothPasses(const Installation& installation,
                                      const std::filesystem::path& cuda_headers,
                                      const hip::Clang& clang, const HostCompiler& linker);

  // FAILED_PRECONDITION says what to install.
  static absl::StatusOr<Hiprtc> Find(sandbox::Sandbox sandbox, const Installation& installation,
                                     const std::string& architecture,
                                     const sandbox::Limits& limits);

  const hip::RtcToolchain& toolchain() const { return toolchain_; }

  // For the grader's own kernels, which need hipRTC and nothing else.
  absl::StatusOr<Compilation> CompileTrusted(const Source& source) const;

  // `entry_point` follows the source. `cuda_headers` declare the recorder's functions.
  absl::StatusOr<Compilation> CompileSubmission(const Source& source,
                                                const std::string& entry_point,
                                                const std::filesystem::path& cuda_headers,
                                                const hip::Options& further_options) const;

 private:
  Hiprtc(sandbox::Sandbox sandbox, Installation installation, std::string architecture,
         const sandbox::Limits& limits, hip::RtcToolchain toolchain);

  // `folder` is for temporary files.
  absl::StatusOr<Compilation> RunHiprtc(const std::string& text, const hip::Options& options,
                                        const Folders& readable,
                                        const std::filesystem::path& folder,
                                        const sandbox::Limits& limits) const;
  // The same, and a finding is one that a control does not get.
  absl::StatusOr<Compilation> CompileKernels(const std::string& text, const hip::Options& options,
                                             const Folders& readable,
                                             const std::filesystem::path& folder) const;

  sandbox::Sandbox sandbox_;
  Installation installation_;
  std::string architecture_;
  sandbox::Limits limits_;
  hip::RtcToolchain toolchain_;
};

}  // namespace kernelgate

#endif  // KERNELGATE_COMPILER_FRONTENDS_HIP_HIPRTC_H_
