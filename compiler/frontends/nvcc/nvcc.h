// The nvcc route: a source becomes PTX, and a launcher for the native recorder.

#ifndef KERNELGATE_COMPILER_FRONTENDS_NVCC_NVCC_H_
#define KERNELGATE_COMPILER_FRONTENDS_NVCC_NVCC_H_

#include <atomic>
#include <filesystem>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "base/installation.h"
#include "compiler/compilation.h"
#include "compiler/source/source.h"
#include "compiler/toolchain/host_compiler.h"
#include "compiler/toolchain/toolchain.h"
#include "sandbox/sandbox.h"

namespace kernelgate {

// Thread-safe. An error status is the grader's own failure.
class Nvcc {
 public:
  // FAILED_PRECONDITION says what to install.
  static absl::StatusOr<std::unique_ptr<Nvcc>> Find(const Toolchain& toolchain,
                                                    const Installation& installation);

  // The folder with cutlass/ and cute/, or empty: $KERNELGATE_CUTLASS_HOME's, or the
  // installation's. One that was there at the start is expected to stay.
  std::filesystem::path cutlass() const;
  // What its programs may read, beyond their temporary folder.
  std::vector<std::filesystem::path> Readable() const;
  const HostCompiler& host() const { return host_; }

  // Sets `launcher`, and the PTX of `code` as nvcc wrote it. `entry_point` follows the source.
  absl::StatusOr<Compilation> Compile(const sandbox::Sandbox& sandbox, const Source& source,
                                      const std::string& entry_point,
                                      const std::string& architecture,
                                      const std::vector<std::string>& options,
                                      const sandbox::Limits& limits) const;

 private:
  Nvcc(Toolchain toolchain, HostCompiler host, const Installation& installation);

  absl::StatusOr<JailedBuildDir> Prepare(const sandbox::Sandbox& sandbox, const Source& source,
                                         const std::string& entry_point,
                                         const sandbox::Limits& limits) const;
  std::vector<std::string> Options(const std::string& architecture,
                                   std::vector<std::string> options) const;
  // Names CUTLASS's headers as a source includes them.
  std::string WithShortPaths(const std::string& text) const;

  const Toolchain toolchain_;
  const HostCompiler host_;
  const std::filesystem::path headers_;
  std::filesystem::path cutlass_home_;
  std::filesystem::path first_cutlass_;
  // How many of the steps have been seen to work.
  mutable std::atomic<size_t> proven_steps_ = 0;
};

}  // namespace kernelgate

#endif  // KERNELGATE_COMPILER_FRONTENDS_NVCC_NVCC_H_
