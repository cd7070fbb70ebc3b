// How a child ended.

#ifndef KERNELGATE_SANDBOX_RESULT_H_
#define KERNELGATE_SANDBOX_RESULT_H_

#include <string>

#include "sandbox/policy.h"

namespace kernelgate::sandbox {

enum class Ending {
  kExited,          // By itself, with `code`.
  kCrashed,         // By signal `code`, through its own fault.
  kKilledByParent,  // Child::Kill.
  kKilledByOther,   // By signal `code`, from outside: an operator, or the kernel short of memory.
  kCancelled,       // By its Supervisor.
  kCpuTimeLimit,
  kWallTimeLimit,
  kMemoryLimit,
  kOutputLimit,
  kFileSizeLimit,  // For one file, with `code` SIGXFSZ, or for all of its scratch space.
  kSetupFailed,    // The jail could not be built, and the program never ran. `output` says why.
};

struct Result {
  Ending ending = Ending::kSetupFailed;
  int code = 0;
  std::string output;
  absl::Duration cpu_time = absl::ZeroDuration();
  absl::Duration wall_time = absl::ZeroDuration();  // As a Stopwatch counts it.

  bool succeeded() const { return ending == Ending::kExited && code == 0; }
};

// Completes the sentence "The child ...".
std::string Describe(const Result& result, const Limits& limits);

}  // namespace kernelgate::sandbox

#endif  // KERNELGATE_SANDBOX_RESULT_H_
