// Finds the source in a model's raw reply. docs/rewards.md states the rule.

#ifndef KERNELGATE_COMPILER_SOURCE_COMPLETION_H_
#define KERNELGATE_COMPILER_SOURCE_COMPLETION_H_

#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"

namespace kernelgate {

// INVALID_ARGUMENT, in words for the model, if there is none. The time is linear in the length.
absl::StatusOr<std::string> CodeInCompletion(absl::string_view bytes);

}  // namespace kernelgate

#endif  // KERNELGATE_COMPILER_SOURCE_COMPLETION_H_
