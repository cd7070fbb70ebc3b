#include "compiler/jailed_job.h"

#include "base/text.h"

namespace kernelgate {

bool IsDueToInput(const sandbox::Result& result) {
  switch (result.ending) {
    case sandbox::Ending::kCrashed:
    case sandbox::Ending::kCpuTimeLimit:
    case sandbox::Ending::kMemoryLimit:
    case sandbox::Ending::kOutputLimit:
    case sandbox::Ending::kFileSizeLimit:
      return true;
    default:
      return false;
  }
}

absl::Status GraderFailure(absl::string_view what, const sandbox::Result& result,
                           const sandbox::Limits& limits) {
  return {result.ending == sandbox::Ending::kKilledByOther ? absl::StatusCode::kUnavailable
                                                           : absl::StatusCode::kInternal,
          Printable(absl::StrCat(what, " ", Describe(result, limits), "\n", result.output), 2048)};
}

absl::Status CheckRoomIn(const std::filesystem::path& folder) {
  // Well above nothing, since a compiler that fails removes what it has written.
  constexpr uint64_t kLeastBytes = uint64_t{64} << 20;
  std::error_code error;
  if (std::filesystem::space(folder, error).available >= kLeastBytes) return absl::OkStatus();
  return absl::ResourceExhaustedError(absl::StrCat("the disk of ", folder.parent_path().string(),
                                                   " is full; compiling needs ", kLeastBytes >> 20,
                                                   " MiB or more"));
}

}  // namespace kernelgate
