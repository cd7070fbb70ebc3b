// The three gates. Each says what it found, and leaves the telling to the Grader.

#ifndef KERNELGATE_GRADERS_GATES_GATES_H_
#define KERNELGATE_GRADERS_GATES_GATES_H_

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "compiler/compiler.h"
#include "graders/session/judge.h"
#include "graders/timing/statistics.h"
#include "kernelgate/v1/service.pb.h"

namespace kernelgate {

// Called on the grading thread, before each step. Returning false cancels the grade.
using ProgressCallback = std::function<bool(const v1::Progress&)>;

// Tells `progress`, which may be empty, about a step. CANCELLED if it says so.
absl::Status Announce(const ProgressCallback& progress, v1::Gate gate, size_t done, size_t total,
                      std::string activity);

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

using Trials = google::protobuf::RepeatedPtrField<v1::Trial>;

// Gate 2: for each job as many trials as it takes to see every kind of row, each on a new seed,
// appended to `trials`. Stops at the first that does not pass, and returns whether all did.
absl::StatusOr<bool> RunCorrectnessGate(Judge::Session& session, absl::Span<const Job> jobs,
                                        const ProgressCallback& progress, Trials& trials);

struct Measurement {
  Interval time_us;
  int trials = 0;
  bool uncaptured = false;
  bool below_floor = false;
  double escape_probability = 0;        // As in Coverage.
  std::vector<std::string> notes = {};  // Why the case was timed more than once.
};

// Gate 3: trials of each job until its median is known. Returns nothing if a trial did not pass.
// A case that is disturbed is timed again, and ABORTED means that this did not help.
absl::StatusOr<std::optional<std::vector<Measurement>>> RunTimingGate(
    Judge::Session& session, absl::Span<const Job> jobs, const ProgressCallback& progress,
    Trials& trials);

}  // namespace kernelgate

#endif  // KERNELGATE_GRADERS_GATES_GATES_H_
