// The judge's source of secrets: seeds and shapes.

#ifndef KERNELGATE_GRADERS_PROBLEMS_SECRETS_H_
#define KERNELGATE_GRADERS_PROBLEMS_SECRETS_H_

#include <sys/random.h>

#include <cstdint>

#include "absl/status/statusor.h"
#include "base/files.h"

namespace kernelgate {

// 63 bits from the kernel, so that it fits a signed integer and no seed predicts another.
inline absl::StatusOr<int64_t> DrawSecret() {
  uint64_t bits = 0;
  if (TEMP_FAILURE_RETRY(getrandom(&bits, sizeof bits, 0)) != sizeof bits) {
    return SystemError("getrandom");
  }
  return static_cast<int64_t>(bits >> 1);
}

}  // namespace kernelgate

#endif  // KERNELGATE_GRADERS_PROBLEMS_SECRETS_H_
