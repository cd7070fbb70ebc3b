// The parts of ROCm, and the clang, that compile for one AMD architecture.

#ifndef KERNELGATE_COMPILER_FRONTENDS_HIP_TOOLCHAIN_H_
#define KERNELGATE_COMPILER_FRONTENDS_HIP_TOOLCHAIN_H_

#include <filesystem>
#include <string>

#include "absl/status/statusor.h"
#include "base/installation.h"

namespace kernelgate::hip {

// For the host's pass, and for the C headers that hipRTC lacks.
struct Clang {
  // The one in `rocm_root`, or else the newest in /usr/bin. FAILED_PRECONDITION says what to
  // install.
  static absl::StatusOr<Clang> Find(const std::filesystem::path& rocm_root);

  std::filesystem::path program;
  std::filesystem::path libraries;
  std::filesystem::path headers;
  int major = 0;
};

struct RtcToolchain {
  // The first installation of ROCm that knows the architecture. FAILED_PRECONDITION says what to
  // install.
  static absl::StatusOr<RtcToolchain> Find(const Installation& installation,
                                           const std::string& architecture);

  std::string name;  // "hipRTC 6.3"
  std::filesystem::path root;
  std::filesystem::path libraries;
  std::filesystem::path hiprtc;
  std::filesystem::path builtins;
  std::filesystem::path comgr;
};

}  // namespace kernelgate::hip

#endif  // KERNELGATE_COMPILER_FRONTENDS_HIP_TOOLCHAIN_H_
