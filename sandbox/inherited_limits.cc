#include "sandbox/inherited_limits.h"

#include <sys/resource.h>

#include "absl/strings/str_cat.h"

namespace kernelgate::sandbox {

absl::Status CheckInheritedLimits(const Limits& limits) {
  struct Need {
    int resource;
    const char* flag;
    uint64_t amount;
    uint64_t grain;
    const char* unit;
    // The parent holds and writes the child's files too, or the jail does not set this limit.
    bool soft_limit_counts;
  };
  const uint64_t seconds = absl::ToInt64Seconds(absl::Ceil(limits.cpu_time, absl::Seconds(1)));
  const Need needs[] = {
      {RLIMIT_FSIZE, "-f", limits.file_bytes, 1024, "KiB for a file", true},
      {RLIMIT_AS, "-v", AddressSpaceFor(limits), 1024, "KiB of address space", true},
      {RLIMIT_DATA, "-d", AddressSpaceFor(limits), 1024, "KiB of data", true},
      {RLIMIT_CPU, "-t", seconds, 1, "s of CPU time", false},
      {RLIMIT_STACK, "-s", kChildStackBytes, 1024, "KiB of stack", false},
      {RLIMIT_NOFILE, "-n", kChildDescriptors, 1, "open files", false}};
  for (const Need& need : needs) {
    rlimit limit = {};
    getrlimit(need.resource, &limit);
    const uint64_t allowed = need.soft_limit_counts ? limit.rlim_cur : limit.rlim_max;
    if (allowed >= need.amount) continue;
    return absl::FailedPreconditionError(
        absl::StrCat("`ulimit ", need.flag, "` allows ", allowed / need.grain, " ", need.unit,
                     ", and a jailed job needs ", need.amount / need.grain, "; raise it"));
  }
  return absl::OkStatus();
}

}  // namespace kernelgate::sandbox
