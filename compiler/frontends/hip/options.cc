#include "compiler/frontends/hip/options.h"

#include "absl/strings/str_cat.h"

namespace kernelgate::hip {
namespace {

std::string Prelude(const Installation& installation, const char* name) {
  return installation.headers() / "amd/prelude" / name;
}

Options WithCommonOptions(Options options) {
  options.insert(options.end(), {"-std=c++20", "-DHIP_DISABLE_WARP_SYNC_BUILTINS"});
  // Until include/amd/prelude/device.h, which says why.
  for (const char* name : {"std", "int64_t", "uint64_t", "dim3", "hip_bfloat16"}) {
    options.push_back(absl::StrCat("-D", name, "=__hiprtc_", name));
  }
  return options;
}

}  // namespace

Options TrustedOptions(const Installation& installation, const std::string& architecture) {
  // Without fused multiply-adds, a seed gives the same inputs on every device.
  return WithCommonOptions({"--offload-arch=" + architecture, "-ffp-contract=off",
                            "-I" + installation.references().string(), "-include",
                            Prelude(installation, "trusted.h")});
}

Options SubmissionOptions(const Installation& installation, const std::string& architecture,
                          const Clang& clang, const std::filesystem::path& cuda_headers) {
  Options options = WithCommonOptions(
      {"--offload-arch=" + architecture, absl::StrCat("-DKG_ARCHITECTURE=\"", architecture, "\""),
       // The passes meet in the kernels' mangled names, and may be of different versions.
       "-fclang-abi-compat=14",
       // ROCm 6 would name a symbol after a temporary file, so that no two compilations are alike.
       "-cuid=kernelgate", "-I" + (installation.headers() / "amd").string(),
       "-isystem" + (clang.headers / "cuda_wrappers").string(), "-isystem" + clang.headers.string(),
       "-include", Prelude(installation, "submission.h")});
  // /usr/include must keep its place, after the C++ library that wraps its headers.
  if (cuda_headers != "/usr/include") options.push_back("-isystem" + cuda_headers.string());
  return options;
}

Options HostPassOptions(const Installation& installation, const std::string& builtin_header,
                        const std::string& no_code) {
  return {"-x", "hip", "--cuda-host-only", "-nogpuinc", "-nogpulib", "-c", "-O1", "-fPIC",
          "-fvisibility=hidden", "-ffunction-sections", "-fdata-sections",
          // What a launcher leaves unset must not make its plans differ from run to run.
          "-ftrivial-auto-var-init=pattern",
          "-w",                // The device's pass has given the warnings.
          "-fintegrated-cc1",  // The jail allows no second process.
          "-Xclang", "-fcuda-include-gpubinary", "-Xclang", no_code, "-D__HIPCC_RTC__", "-include",
          Prelude(installation, "host_pass.h"), "-include", builtin_header};
}

}  // namespace kernelgate::hip
