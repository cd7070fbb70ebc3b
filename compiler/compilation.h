// What the compile routes produce, and their limits.

#ifndef KERNELGATE_COMPILER_COMPILATION_H_
#define KERNELGATE_COMPILER_COMPILATION_H_

#include <string>
#include <vector>

#include "devices/fault.h"
#include "kernelgate/ipc/jobs.pb.h"
#include "sandbox/policy.h"

namespace kernelgate {

struct Compilation {
  Finding finding;  // If set, only `diagnostics`, `compiler` and `route` mean anything.
  std::string diagnostics;
  std::string compiler;
  std::string whole_ptx;
  ipc::Code code;
  std::string route = "";  // As in Environment.compile_route.
  // The host code as a shared library, on the routes that have no `whole_ptx`.
  std::string launcher = "";
};

struct Recording {
  Finding finding;
  // One for each call, up to the one with the finding. Not yet validated.
  std::vector<ipc::Plan> plans;
  // These two are as in RecordReply.
  bool lacks_function = false;
  std::string api_function = "";
};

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
