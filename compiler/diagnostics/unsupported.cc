#include "compiler/diagnostics/unsupported.h"

#include "absl/algorithm/container.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "base/files.h"
#include "base/status_macros.h"
#include "base/text.h"
#include "compiler/diagnostics/error_subjects.h"
#include "compiler/diagnostics/real_names.h"
#include "compiler/source/library_headers.h"

namespace kernelgate {
namespace {

constexpr char kLackedByHip[] = "this grader's HIP lacks";
constexpr char kOnlyOnAmd[] = "only AMD GPUs have; ask for gate 1 alone, with an AMD target";

ipc::Fault Unsupported(absl::string_view feature, absl::string_view reason) {
  return MakeFault(v1::VERDICT_UNSUPPORTED,
                   absl::StrCat("the file uses `", Printable(feature, 100), "`, which ", reason));
}

absl::StatusOr<bool> IsRealName(const std::filesystem::path& toolkit, const std::string& name) {
  return IsRocmName(name) ? true : IsCudaName(toolkit, name);
}

absl::StatusOr<bool> InventsAName(const std::filesystem::path& toolkit, const std::string& log) {
  const std::vector<std::string> names = UndeclaredNames(log);
  for (const std::string& name : std::set(names.begin(), names.end())) {
    if (!LooksLikeApiName(name)) continue;
    KG_ASSIGN_OR_RETURN(const bool is_real, IsRealName(toolkit, name));
    if (!is_real) return true;
  }
  return false;
}

Finding ExplainMissingHeader(const std::string& name, bool for_amd,
                             const InstalledParts& installed) {
  if (Exists(installed.headers / (for_amd ? "amd" : "portable") / name)) return std::nullopt;
  if (IsRocmHeader(installed.toolkit, name) ||
      (for_amd && name.starts_with("thrust/") && IsToolkitHeader(installed.toolkit, name))) {
    return Unsupported(name, kLackedByHip);
  }
  const bool is_cutlass = IsCutlassHeader(installed.cutlass, name);
  if (for_amd && (is_cutlass || IsToolkitHeader(installed.toolkit, name))) {
    return Unsupported(name, "is for NVIDIA GPUs");
  }
  if (is_cutlass && installed.cutlass.empty() && installed.nvcc.ok()) {
    return Unsupported(name, "this server lacks; `make setup` installs it");
  }
  return std::nullopt;
}

// `error` says that `name` is undeclared.
absl::StatusOr<Finding> ExplainMissingHipName(const std::string& name, const std::string& error,
                                              bool for_amd, const InstalledParts& installed) {
  if (for_amd && absl::StrContains(error, " in namespace ") && IsLibraryMember(name)) {
    for (const char* space : {"hipcub", "cub", "wmma", "cooperative_groups"}) {
      if (absl::StrContains(error, absl::StrCat(space, "'"))) {
        return Unsupported(absl::StrCat(space, "::", name), kLackedByHip);
      }
    }
  }
  if (!IsRocmName(name)) return std::nullopt;
  if (name.starts_with("__")) return for_amd ? Finding() : Unsupported(name, kOnlyOnAmd);
  // One that we have is undeclared only for want of its header.
  for (const char* file : {"kernelgate/hip_names.h", "portable/hip/hip_runtime_api.h"}) {
    KG_ASSIGN_OR_RETURN(const std::string text, ReadFile(installed.headers / file));
    if (Source{text, ""}.Words().contains(name)) return std::nullopt;
  }
  return Unsupported(name, kLackedByHip);
}

// NVRTC has none of the system's headers, so it cannot tell whether one of those exists.
bool MayBeAHostHeader(const std::string& name, const InstalledParts& installed) {
  return !absl::StrContains(name, '.') || name.starts_with("sys/") ||
         IsToolkitHeader("/usr/include", name) || IsCutlassHeader(installed.cutlass, name);
}

// Something that the answer uses and that only a host compiler provides.
std::optional<std::string> HostOnlyFeature(const SourceSet& sources) {
  return sources.FirstUsed({"std::vector", "std::string", "std::map", "std::unordered_map",
                            "std::function", "std::mutex", "std::call_once", "std::chrono", "throw",
                            "thrust::", "cub::Device*", "cutlass::", "cute::", "CUtensorMap"});
}

Finding NeedsNvcc(const std::optional<std::string>& feature, const InstalledParts& installed) {
  if (!feature) return std::nullopt;
  return Unsupported(*feature, installed.nvcc.ok()
                                   ? "needs the nvcc route"
                                   : absl::StrCat("needs nvcc: ", installed.nvcc.message()));
}

}  // namespace

absl::StatusOr<Finding> ExplainUnsupported(const SourceSet& sources, const Compilation& failed,
                                           const CompilerKind& kind,
                                           const InstalledParts& installed) {
  const bool for_amd = kind.for_amd;
  const bool is_hip = for_amd || sources.language() == v1::LANGUAGE_HIP;
  const std::string& error = failed.finding->message();
  for (const auto& [name, text] : LibraryHeaders(sources, installed.headers)) {
    if (error.starts_with(name + ": ")) return std::nullopt;  // We refuse it on purpose.
  }
  KG_ASSIGN_OR_RETURN(const bool invents, InventsAName(installed.toolkit, failed.diagnostics));
  if (invents) return std::nullopt;

  const std::vector<std::string> included = sources.IncludedNames();
  const std::vector<std::string> undeclared = UndeclaredNames(error);
  const std::string unopened = UnopenedHeader(error);
  if (absl::c_linear_search(included, unopened)) {
    if (Finding finding = ExplainMissingHeader(unopened, for_amd, installed)) return finding;
    if (!kind.lacks_host_headers || !MayBeAHostHeader(unopened, installed)) return std::nullopt;
  } else if (error.starts_with('/') && !error.starts_with(installed.headers.string()) &&
             !absl::StrContains(error, "/c++/")) {
    // The error is inside a vendor's header, which the machine has but which does not fit ours.
    for (const std::string& name : included) {
      if (Finding finding = ExplainMissingHeader(name, for_amd, installed)) return finding;
    }
  } else if (is_hip && !undeclared.empty()) {
    KG_ASSIGN_OR_RETURN(Finding finding,
                        ExplainMissingHipName(undeclared[0], error, for_amd, installed));
    if (finding) return finding;
  } else if (is_hip && !for_amd && sources.Words().contains("ext_vector_type")) {
    // NVIDIA's compilers ignore the attribute, and fail where its type is used.
    return Unsupported("ext_vector_type", kOnlyOnAmd);
  }
  if (!kind.lacks_host_headers) return std::nullopt;
  const bool lacks_runtime =
      !undeclared.empty() && undeclared[0].starts_with("cuda") && LooksLikeApiName(undeclared[0]);
  return NeedsNvcc(lacks_runtime ? undeclared[0] : HostOnlyFeature(sources), installed);
}

absl::StatusOr<ipc::Fault> ExplainMissingApiFunction(const std::filesystem::path& toolkit,
                                                     const std::string& symbol) {
  KG_ASSIGN_OR_RETURN(const bool is_real, IsRealName(toolkit, symbol));
  const std::string name = Printable(symbol, 100);
  if (is_real) return MakeFault(v1::VERDICT_UNSUPPORTED, name + " cannot be recorded");
  return MakeFault(v1::VERDICT_COMPILE_ERROR,
                   absl::StrCat("`", name, "` is not defined, and neither CUDA nor HIP has it"));
}

}  // namespace kernelgate
