// Reads and checks a task.textproto.

#ifndef KERNELGATE_CATALOG_DEFINITION_H_
#define KERNELGATE_CATALOG_DEFINITION_H_

#include <map>
#include <string>

#include "absl/status/statusor.h"
#include "kernelgate/v1/task.pb.h"

namespace kernelgate {

// INVALID_ARGUMENT reads "line 7: what is wrong". `function_lines` gets Task::function_lines.
// Outputs of int64 and bool come back `exact`, whether or not the text says so.
absl::StatusOr<v1::TaskDefinition> ParseDefinition(
    const std::string& text, std::map<std::string, int>* function_lines = nullptr);

}  // namespace kernelgate

#endif  // KERNELGATE_CATALOG_DEFINITION_H_
