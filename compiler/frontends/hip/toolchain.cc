#include "compiler/frontends/hip/toolchain.h"

#include <optional>
#include <vector>

#include "absl/strings/str_cat.h"
#include "base/files.h"
#include "devices/hip/chips.h"
#include "devices/hip/rocm.h"

namespace kernelgate::hip {
namespace {

namespace fs = std::filesystem;

std::optional<Clang> InspectClang(const fs::path& candidate) {
  std::error_code error;
  Clang clang;
  clang.program = fs::canonical(candidate, error);
  if (error) return std::nullopt;
  clang.libraries = clang.program.parent_path().parent_path() / "lib";
  for (const auto& version : fs::directory_iterator(clang.libraries / "clang", error)) {
    clang.headers = fs::canonical(version.path() / "include", error);
    clang.major = std::atoi(version.path().filename().c_str());
    if (!error && Exists(clang.headers / "stddef.h")) return clang;
  }
  return std::nullopt;
}

fs::path FirstOf(const fs::path& folder, const std::vector<std::string>& names) {
  for (const std::string& name : names) {
    if (Exists(folder / name)) return folder / name;
  }
  return {};
}

}  // namespace

absl::StatusOr<Clang> Clang::Find(const fs::path& rocm_root) {
  std::vector<fs::path> candidates = {rocm_root / "llvm/bin/clang"};
  for (const fs::path& folder : {rocm_root / "bin", fs::path("/usr/bin")}) {
    for (int major = 30; major >= 14; --major) {
      candidates.push_back(folder / absl::StrCat("clang-", major));
    }
  }
  for (const fs::path& candidate : candidates) {
    if (std::optional<Clang> clang = InspectClang(candidate)) return *clang;
  }
  return absl::FailedPreconditionError(
      "a launcher for an AMD GPU needs clang 14 or later; `scripts/setup-hip` installs it");
}

absl::StatusOr<RtcToolchain> RtcToolchain::Find(const Installation& installation,
                                                const std::string& architecture) {
  const Chip* chip = Chip::Find(architecture);
  if (chip == nullptr) {
    return absl::FailedPreconditionError("hipRTC does not compile for " + architecture);
  }
  for (const Rocm& rocm : Rocm::FindAll(installation)) {
    if (rocm.major < chip->first_rocm) continue;  // It would abort.
    const fs::path folder = rocm.runtime.parent_path();
    const RtcToolchain found = {
        absl::StrCat("hipRTC ", rocm.major, ".", rocm.minor), rocm.root, folder,
        // ROCm 5.2 has hipRTC inside the runtime.
        FirstOf(folder, {absl::StrCat("libhiprtc.so.", rocm.major), rocm.runtime.filename()}),
        FirstOf(folder, {absl::StrCat("libhiprtc-builtins.so.", rocm.major)}),
        FirstOf(folder, {"libamd_comgr.so.3", "libamd_comgr.so.2"})};
    if (!found.builtins.empty() && !found.comgr.empty()) return found;
  }
  return absl::FailedPreconditionError(absl::StrCat(
      architecture, " needs the hipRTC of ROCm ", chip->first_rocm, " or later; install ",
      chip->first_rocm <= 5 ? "libamdhip64-dev and libhiprtc-builtins5 (`scripts/setup-hip`)"
                            : "conda-forge's hip-runtime-amd (`scripts/setup-hip --rocm6`)",
      ", or set KERNELGATE_ROCM_HOME to a ROCm that has it"));
}

}  // namespace kernelgate::hip
