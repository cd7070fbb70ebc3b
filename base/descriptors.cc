#include "base/descriptors.h"

#include <sys/eventfd.h>
#include <sys/resource.h>

#include <algorithm>
#include <array>
#include <climits>

#include "base/files.h"

namespace kernelgate {

int DescriptorLimit() {
  rlimit limit = {};
  getrlimit(RLIMIT_NOFILE, &limit);
  return static_cast<int>(std::min<rlim_t>(limit.rlim_cur, INT_MAX));
}

void RaiseDescriptorLimit() {
  rlimit limit = {};
  if (getrlimit(RLIMIT_NOFILE, &limit) != 0) return;
  limit.rlim_cur = std::clamp<rlim_t>(65'536, limit.rlim_cur, limit.rlim_max);
  setrlimit(RLIMIT_NOFILE, &limit);
}

absl::Status CheckSpareDescriptors() {
  std::array<ScopedFd, 16> spares;
  for (ScopedFd& spare : spares) {
    spare = ScopedFd(eventfd(0, EFD_CLOEXEC));
    if (spare.valid()) continue;
    return absl::UnavailableError(SystemError("the server is short of file descriptors").message());
  }
  return absl::OkStatus();
}

}  // namespace kernelgate
