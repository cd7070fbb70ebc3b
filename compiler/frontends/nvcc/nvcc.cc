#include "compiler/frontends/nvcc/nvcc.h"

#include <cstdlib>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "base/status_macros.h"
#include "base/text.h"
#include "compiler/diagnostics/error_subjects.h"
#include "compiler/frontends/nvcc/nvcc_steps.h"
#include "compiler/jobs.h"
#include "compiler/source/library_headers.h"

namespace kernelgate {
namespace {

constexpr size_t kMaxLauncherBytes = 64 << 20;
constexpr char kControlSource[] = "__global__ void k() {}\nvoid f() { k<<<1, 1>>>(); }\n";

}  // namespace

Nvcc::Nvcc(Toolchain toolchain, HostCompiler host, const Installation& installation)
    : toolchain_(std::move(toolchain)), host_(std::move(host)), headers_(installation.headers()) {
  const char* chosen = std::getenv("KERNELGATE_CUTLASS_HOME");
  cutlass_home_ = chosen != nullptr && *chosen != '\0' ? chosen : installation.cutlass();
  first_cutlass_ = cutlass();
}

std::filesystem::path Nvcc::cutlass() const {
  if (!first_cutlass_.empty() || !Exists(cutlass_home_ / "include/cute")) return first_cutlass_;
  std::error_code error;
  return std::filesystem::canonical(cutlass_home_, error);
}

std::vector<std::filesystem::path> Nvcc::Readable() const {
  std::vector<std::filesystem::path> readable = host_.folders;
  readable.insert(readable.end(), {headers_, toolchain_.include, toolchain_.root / "nvvm"});
  if (const std::filesystem::path home = cutlass(); !home.empty()) {
    readable.insert(readable.end(), {home / "include", home / "tools/util/include"});
  }
  return readable;
}

absl::StatusOr<std::unique_ptr<Nvcc>> Nvcc::Find(const Toolchain& toolchain,
                                                 const Installation& installation) {
  for (const char* part : {"bin/nvcc", "bin/cudafe++", "nvvm/bin/cicc"}) {
    if (!Exists(toolchain.root / part)) {
      return absl::FailedPreconditionError(
          absl::StrCat("the toolkit in ", toolchain.root.string(), " has no ", part,
                       "; install all of nvcc, as `make setup` does"));
    }
  }
  KG_ASSIGN_OR_RETURN(HostCompiler host, HostCompiler::Find());
  return std::unique_ptr<Nvcc>(new Nvcc(toolchain, std::move(host), installation));
}

absl::StatusOr<JailedBuildDir> Nvcc::Prepare(const sandbox::Sandbox& sandbox, const Source& source,
                                             const std::string& entry_point,
                                             const sandbox::Limits& limits) const {
  KG_ASSIGN_OR_RETURN(JailedBuildDir build_dir,
                      JailedBuildDir::Create(sandbox, Readable(), limits));
  KG_RETURN_IF_ERROR(build_dir.Write(source.file_name, source.text + "\n\n"));
  KG_RETURN_IF_ERROR(build_dir.Write(
      kNvccInput,
      absl::StrCat("#include <stdint.h>\n#include \"", headers_.string(),
                   "/kernelgate/entry.h\"\n#include \"", source.file_name, "\"\n", entry_point)));
  KG_RETURN_IF_ERROR(build_dir.Write(kNvccEmbeddedCode, "static const int __fatDeviceText = 0;\n"));
  for (const auto& [name, text] : LibraryHeaders(source, headers_)) {
    KG_RETURN_IF_ERROR(build_dir.Write(std::filesystem::path(kLibraryFolder) / name, text));
  }
  return build_dir;
}

std::vector<std::string> Nvcc::Options(const std::string& architecture,
                                       std::vector<std::string> options) const {
  // Not -arch, which would also ask for PTX without the "a" features, and fail on wgmma.
  const std::string compute = absl::StrReplaceAll(architecture, {{"sm_", "compute_"}});
  options.insert(options.end(),
                 {absl::StrCat("-gencode=arch=", compute, ",code=", architecture), "-std=c++20",
                  "-lineinfo", "--expt-relaxed-constexpr", "--extended-lambda",
                  "-Xcompiler=-fPIC,-fvisibility=hidden,-ffunction-sections,-fdata-sections",
                  absl::StrCat("-I", kLibraryFolder), "-I" + (headers_ / "portable").string()});
  if (const std::filesystem::path home = cutlass(); !home.empty()) {
    options.insert(options.end(),
                   {"-isystem", home / "include", "-isystem", home / "tools/util/include"});
  }
  return options;
}

std::string Nvcc::WithShortPaths(const std::string& text) const {
  const std::filesystem::path home = cutlass();
  if (home.empty()) return text;
  return absl::StrReplaceAll(text, {{home.string() + "/include/", ""}});
}

absl::StatusOr<Compilation> Nvcc::Compile(const sandbox::Sandbox& sandbox, const Source& source,
                                          const std::string& entry_point,
                                          const std::string& architecture,
                                          const std::vector<std::string>& options,
                                          const sandbox::Limits& limits) const {
  const std::vector<std::string> all_options = Options(architecture, options);
  Compilation compilation;
  compilation.route = "nvcc";
  // Runs up to `count` steps, and returns how many worked.
  const auto run = [&](JailedBuildDir& build_dir, size_t count,
                       Finding& finding) -> absl::StatusOr<size_t> {
    KG_ASSIGN_OR_RETURN(
        const NvccSteps steps,
        NvccSteps::Ask(build_dir, toolchain_.root / "bin/nvcc", host_, all_options));
    compilation.compiler = steps.compiler;
    size_t done = 0;
    for (; done < std::min(count, steps.lines.size()); ++done) {
      KG_ASSIGN_OR_RETURN(finding, build_dir.Run(steps.lines[done], steps.environment));
      if (finding) break;
    }
    if (done > proven_steps_) proven_steps_ = done;
    return done;
  };

  KG_ASSIGN_OR_RETURN(JailedBuildDir build_dir, Prepare(sandbox, source, entry_point, limits));
  KG_ASSIGN_OR_RETURN(const size_t done, run(build_dir, SIZE_MAX, compilation.finding));
  compilation.diagnostics = WithShortPaths(build_dir.log());
  if (compilation.finding)
    compilation.finding->set_message(WithShortPaths(compilation.finding->message()));
  if (!compilation.finding) {
    KG_ASSIGN_OR_RETURN(*compilation.code.mutable_ptx(),
                        ReadFile(build_dir.path() / kNvccPtx, kMaxPtxBytes + 1));
    KG_ASSIGN_OR_RETURN(compilation.launcher,
                        ReadFile(build_dir.path() / kNvccLauncher, kMaxLauncherBytes + 1));
    if (compilation.code.ptx().size() > kMaxPtxBytes) {
      compilation.finding = MakeFault(v1::VERDICT_COMPILE_ERROR, kTooMuchPtx);
    } else if (compilation.launcher.size() > kMaxLauncherBytes) {
      compilation.finding =
          MakeFault(v1::VERDICT_COMPILE_ERROR, "the host code is larger than the limit of 64 MiB");
    }
  } else if (done >= proven_steps_ || SuggestsHostTrouble(build_dir.log())) {
    // A broken program fails as it does on a bad source. A control tells which it was.
    KG_ASSIGN_OR_RETURN(JailedBuildDir control, Prepare(sandbox, {kControlSource, "control.cu"}, "",
                                                        CompilerLimits().compile));
    Finding failure;
    KG_RETURN_IF_ERROR(run(control, done + 1, failure).status());
    if (failure) {
      return absl::InternalError(Printable(
          absl::StrCat("nvcc does not work here: ", failure->message(), "\n", control.log()),
          2048));
    }
  }
  return compilation;
}

}  // namespace kernelgate
