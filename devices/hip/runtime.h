// The HIP runtime, opened at run time.

#ifndef KERNELGATE_DEVICES_HIP_RUNTIME_H_
#define KERNELGATE_DEVICES_HIP_RUNTIME_H_

#include <string>

#include "absl/status/statusor.h"
#include "devices/hip/abi.h"

// Calls a runtime function and gives a Status that names it.
#define KG_HIP(runtime, function, ...) (runtime).Check(#function, (runtime).function(__VA_ARGS__))

namespace kernelgate::hip {

inline constexpr char kNoGpu[] = "the HIP runtime sees no GPU";

// The runtime's functions, which every thread aims at the first visible GPU. The library is never
// closed, so copies are cheap and stay valid.
struct Runtime {
  // UNAVAILABLE where the library cannot be opened, is older than ROCm 6.3, or sees no GPU.
  static absl::StatusOr<Runtime> Open(const std::string& library);

  // The code says whose failure it can be: ABORTED for a kernel's fault, INVALID_ARGUMENT for a
  // request that the device refuses, and INTERNAL for the rest.
  absl::Status Check(const char* function, Error result) const;

  // "0000:c1:00.0"
  absl::StatusOr<std::string> BusId() const;

  // NOLINTNEXTLINE(bugprone-macro-parentheses): declares a member.
#define KG_DECLARE(function, parameters) Error(*function) parameters = nullptr;
  KG_HIP_FUNCTIONS(KG_DECLARE)
#undef KG_DECLARE
  const char* (*hipGetErrorName)(Error) = nullptr;

  int version = 0;
};

}  // namespace kernelgate::hip

#endif  // KERNELGATE_DEVICES_HIP_RUNTIME_H_
