#include "compiler/frontends/cpp/included_files.h"

#include <filesystem>
#include <string>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "base/files.h"
#include "compiler/frontends/hip/host_pass.h"
#include "compiler/frontends/nvrtc/nvrtc_job.h"
#include "compiler/source/library_headers.h"

namespace kernelgate {
namespace {

// `name` is that of a file or a folder, with no slash.
bool IsTakenName(const std::string& name, const CppTools& tools) {
  std::vector<std::string> taken = absl::StrSplit(kEmptyNvrtcHeaders, ' ');
  taken.insert(taken.end(), {kLibraryFolder, hip::kBuiltinHeader, "cutlass", "cute"});
  const std::filesystem::path own = tools.installation.headers();
  std::vector<std::filesystem::path> folders = tools.VendorHeaders();
  folders.insert(folders.end(),
                 {own, own / "amd", own / "portable", tools.toolchain.include / "cccl"});
  return absl::c_linear_search(taken, name) ||
         absl::c_any_of(folders, [&name](const auto& folder) { return Exists(folder / name); });
}

}  // namespace

Finding CheckIncludedFileNames(const SourceSet& sources, const CppTools& tools) {
  constexpr const char* kEndings[] = {".h", ".hpp", ".cuh", ".inc", ".inl"};
  for (const Source& file : sources.others()) {
    const std::string& name = file.file_name;
    if (!absl::c_linear_search(kEndings, std::filesystem::path(name).extension().string())) {
      return MakeFault(v1::VERDICT_COMPILE_ERROR,
                       name + ": an included file must end in .h, .hpp, .cuh, .inc or .inl");
    }
    const std::string outermost = name.substr(0, name.find('/'));
    if (IsLibraryHeader(name) || IsTakenName(outermost, tools)) {
      return MakeFault(
          v1::VERDICT_COMPILE_ERROR,
          absl::StrCat(name, ": the name `", outermost,
                       "` belongs to the grader's or a library's headers; choose another"));
    }
  }
  return std::nullopt;
}

}  // namespace kernelgate
