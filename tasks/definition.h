// Reads and checks a task.textproto.

#ifndef KERNELGATE_TASKS_DEFINITION_H_
#define KERNELGATE_TASKS_DEFINITION_H_

#include <string>

#include "absl/status/statusor.h"
#include "kernelgate/v1/task.pb.h"

namespace kernelgate {

// INVALID_ARGUMENT says what is wrong, with the line for a mistake of syntax.
absl::StatusOr<v1::TaskDefinition> ParseDefinition(const std::string& text);

}  // namespace kernelgate

#endif  // KERNELGATE_TASKS_DEFINITION_H_
