#include "compiler/excuses.h"

#include <algorithm>
#include <set>

#include "absl/strings/str_cat.h"
#include "base/files.h"
#include "base/text.h"
#include "compiler/library_headers.h"

namespace kernelgate {
namespace {

// How the names in HIP's runtime API start, as against a file's own hipCheck or hipKernel.
constexpr const char* kHipFamilies[] = {
    "hipCtx",     "hipDevice",  "hipDriver", "hipEvent",  "hipExt",       "hipFunc",
    "hipGraph",   "hipHost",    "hipLaunch", "hipMalloc", "hipMem",       "hipModule",
    "hipPointer", "hipRuntime", "hipStream", "hipTex",    "hipOccupancy", "hipGet"};
constexpr const char* kRocmHeaders[] = {"hip", "roc", "ck/", "ck_tile/"};

worker::Fault Unsupported(absl::string_view feature, absl::string_view reason) {
  return MakeFault(v1::VERDICT_UNSUPPORTED,
                   absl::StrCat("the file uses `", Printable(feature, 100), "`, which ", reason));
}

template <typename Prefixes>
bool StartsWithAny(const std::string& name, const Prefixes& prefixes) {
  return std::any_of(std::begin(prefixes), std::end(prefixes),
                     [&name](const char* prefix) { return name.starts_with(prefix); });
}

Finding ExcuseHip(const Source& source, bool for_amd, const std::filesystem::path& headers) {
  constexpr char kLacked[] = "this grader's HIP lacks";
  const auto libraries = LibraryHeaders(source, headers);
  for (const std::string& name : source.IncludedNames()) {
    if (libraries.contains(name)) continue;
    const bool is_rocm =
        StartsWithAny(name, kRocmHeaders) || (for_amd && name.starts_with("thrust/"));
    if (is_rocm && !Exists(headers / (for_amd ? "amd" : "portable") / name)) {
      return Unsupported(name, kLacked);
    }
  }
  const Source names = {ReadFile(headers / "kernelgate/hip_names.h").value_or(""), ""};
  std::set<std::string> known = names.Words();
  known.insert({"hipHostMalloc", "hipLaunchKernel", "hipLaunchKernelGGL"});
  for (const std::string& word : source.Words()) {
    if (StartsWithAny(word, kHipFamilies) && !known.contains(word))
      return Unsupported(word, kLacked);
  }
  if (for_amd) {
    const std::string code = source.Bare();
    for (const char* space : {"hipcub::", "cub::", "wmma::"}) {
      if (code.find(space) != code.npos) return Unsupported(space, kLacked);
    }
    return std::nullopt;
  }
  const std::optional<std::string> feature = source.AmdOnlyFeature();
  if (!feature) return std::nullopt;
  return Unsupported(*feature, "only AMD GPUs have; ask for gate 1 alone, with an AMD target");
}

}  // namespace

Finding Excuse(const Source& source, const std::string& route, const Equipment& equipment) {
  const bool for_amd = route == "hiprtc";
  if (for_amd || source.language() == v1::LANGUAGE_HIP) {
    if (Finding finding = ExcuseHip(source, for_amd, equipment.headers)) return finding;
  }
  if (route == "nvrtc") {
    const std::optional<std::string> feature = source.HostOnlyFeature();
    if (!feature) return std::nullopt;
    return Unsupported(*feature, equipment.nvcc.ok()
                                     ? "needs the nvcc route"
                                     : absl::StrCat("needs nvcc: ", equipment.nvcc.message()));
  }
  for (const std::string& name : source.IncludedNames()) {
    if (!name.starts_with("cutlass/") && !name.starts_with("cute/")) continue;
    if (for_amd) return Unsupported(name, "is for NVIDIA GPUs");
    if (!equipment.has_cutlass)
      return Unsupported(name, "this server lacks; `make setup` installs it");
  }
  return std::nullopt;
}

}  // namespace kernelgate
