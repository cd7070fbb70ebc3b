#include "compiler/toolchain/jailed_job.h"

#include <sys/statvfs.h>

#include "base/files.h"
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
  if (result.ending == sandbox::Ending::kCancelled) return absl::CancelledError("cancelled");
  return {result.ending == sandbox::Ending::kKilledByOther ? absl::StatusCode::kUnavailable
                                                           : absl::StatusCode::kInternal,
          Printable(absl::StrCat(what, " ", Describe(result, limits), "\n", result.output), 2048)};
}

absl::Status CheckRoomIn(const std::filesystem::path& folder) {
  // Well above nothing, since a compiler that fails removes what it has written.
  constexpr uint64_t kLeastBytes = uint64_t{64} << 20;
  constexpr uint64_t kLeastInodes = 64;
  struct statvfs disk = {};
  if (statvfs(folder.c_str(), &disk) != 0) {
    return absl::UnavailableError(SystemError(folder.string()).message());
  }
  // A file system that makes inodes as it needs them reports a total of none.
  const bool lacks_inodes = disk.f_files != 0 && disk.f_favail < kLeastInodes;
  if (disk.f_bavail * disk.f_frsize >= kLeastBytes && !lacks_inodes) return absl::OkStatus();
  return absl::ResourceExhaustedError(absl::StrCat("the disk of ", folder.parent_path().string(),
                                                   " is full; compiling needs ", kLeastBytes >> 20,
                                                   " MiB and ", kLeastInodes, " inodes or more"));
}

absl::Status CheckRoomForTemporaryFiles() {
  KG_ASSIGN_OR_RETURN(const TempDir folder, TempDir::Create());
  return CheckRoomIn(folder.path());
}

}  // namespace kernelgate
