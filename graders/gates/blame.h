// Decides whose failure it is when a jailed process ends in a way that nothing explains.
//
// A policy must not escape a verdict by breaking the grader, and an honest kernel must not get one
// because the grader is broken.

#ifndef KERNELGATE_GRADERS_GATES_BLAME_H_
#define KERNELGATE_GRADERS_GATES_BLAME_H_

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"

namespace kernelgate {

// Calls `attempt`, which uses fresh processes each time, until it succeeds, and then returns
// nothing. If it fails twice with INTERNAL or DATA_LOSS, and `control` succeeds after both, the
// failure is the submission's, and its message is returned. UNAVAILABLE, a process killed from
// outside, is tried a few times and never blamed. Any other error is returned at once. Each retry
// adds a note.
absl::StatusOr<std::optional<std::string>> RunOrBlame(const std::function<absl::Status()>& attempt,
                                                      const std::function<absl::Status()>& control,
                                                      std::vector<std::string>& notes);

}  // namespace kernelgate

#endif  // KERNELGATE_GRADERS_GATES_BLAME_H_
