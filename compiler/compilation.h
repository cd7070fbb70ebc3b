// What frontends produce, and their limits.

#ifndef KERNELGATE_COMPILER_COMPILATION_H_
#define KERNELGATE_COMPILER_COMPILATION_H_

#include <string>
#include <vector>

#include "devices/fault.h"
#include "kernelgate/ipc/jobs.pb.h"
#include "sandbox/policy.h"

namespace kernelgate {

// An answer's machine code, and what its compiler said.
struct Compilation {
  Finding finding;  // Against the answer as a whole. If it is set, `code` means nothing.
  std::string diagnostics;
  // These two are as in v1.Environment: "NVRTC 13.0" and "nvrtc".
  std::string compiler;
  std::string route;
  ipc::Code code;
};

// What an answer's `solve` asked of the device.
struct Recording {
  Finding finding;  // Against the first call that has no plan.
  // One for each call, up to the one with the finding. Not yet validated.
  std::vector<ipc::Plan> plans;
  // These two are as in RecordReply.
  bool lacks_function = false;
  std::string api_function;
  std::string output;  // What `solve` printed.
};

// For each jailed process. A frontend whose tools need more takes a multiple.
struct CompilerLimits {
  // CPU time decides verdicts. The wall clock is only a backstop, so that load never does.
  sandbox::Limits compile = {.cpu_time = absl::Seconds(60),
                             .wall_time = absl::Minutes(20),
                             .memory_bytes = uint64_t{4} << 30,
                             .file_bytes = uint64_t{32} << 20};
  sandbox::Limits record = {.cpu_time = absl::Seconds(30),
                            .wall_time = absl::Minutes(10),
                            .memory_bytes = uint64_t{2} << 30};
};

}  // namespace kernelgate

#endif  // KERNELGATE_COMPILER_COMPILATION_H_
