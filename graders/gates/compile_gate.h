// Gate 1 of one source, on given problems.

#ifndef KERNELGATE_GRADERS_GATES_COMPILE_GATE_H_
#define KERNELGATE_GRADERS_GATES_COMPILE_GATE_H_

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "catalog/task.h"
#include "compiler/compiler.h"

namespace kernelgate {

struct Job {
  v1::Problem problem;
  ipc::Plan plan;  // Validated.
};

struct Build {
  Finding finding;
  Compilation compilation;
  std::vector<Job> jobs;  // One for each problem, unless there is a finding.
};

// Gate 1: machine code, and a launch plan for each problem.
absl::StatusOr<Build> RunCompileGate(const Compiler& compiler, const ipc::Target& target,
                                     const Task& task, const Source& source,
                                     const std::vector<v1::Problem>& problems,
                                     const std::vector<std::string>& options = {},
                                     Route route = Route::kAuto);

}  // namespace kernelgate

#endif  // KERNELGATE_GRADERS_GATES_COMPILE_GATE_H_
