#include "sandbox/result.h"

#include <csignal>
#include <cstring>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"

namespace kernelgate::sandbox {

std::string Describe(const Result& result, const Limits& limits) {
  switch (result.ending) {
    case Ending::kExited:
      return absl::StrCat("exited with status ", result.code);
    case Ending::kCrashed:
      return absl::StrCat("crashed (", strsignal(result.code), ")");
    case Ending::kKilledByParent:
      return "was stopped";
    case Ending::kCancelled:
      return "was cancelled";
    case Ending::kKilledByOther:
      return absl::StrCat("was killed from outside (signal ", result.code, ")");
    case Ending::kCpuTimeLimit:
      return absl::StrCat("hit its limit of ", absl::ToDoubleSeconds(limits.cpu_time),
                          " s of CPU time");
    case Ending::kWallTimeLimit:
      return absl::StrCat("did not end in ", absl::ToDoubleSeconds(limits.wall_time), " s");
    case Ending::kMemoryLimit:
      return absl::StrCat("hit its limit of ", limits.memory_bytes >> 20, " MiB of memory");
    case Ending::kOutputLimit:
      return absl::StrCat("hit its limit of ", limits.output_bytes >> 10, " KiB of output");
    case Ending::kFileSizeLimit:
      if (result.code != SIGXFSZ) {
        return absl::StrCat("hit its limit of ", limits.scratch_bytes >> 20, " MiB for all files");
      }
      return absl::StrCat("hit its limit of ", limits.file_bytes >> 20, " MiB for a file");
    case Ending::kSetupFailed:
      break;
  }
  return absl::StrCat("could not be jailed: ", absl::StripAsciiWhitespace(result.output));
}

}  // namespace kernelgate::sandbox
