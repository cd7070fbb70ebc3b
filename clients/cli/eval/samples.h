// Reads models' completions from JSON Lines.

#ifndef KERNELGATE_CLIENTS_CLI_EVAL_SAMPLES_H_
#define KERNELGATE_CLIENTS_CLI_EVAL_SAMPLES_H_

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"

namespace kernelgate::cli {

struct Sample {
  int line = 0;
  std::string task;
  std::string model;
  std::string completion;  // Empty for null.
};

// There is at least one, and one for each of a list. INVALID_ARGUMENT names the line that is at
// fault.
absl::StatusOr<std::vector<Sample>> ParseSamples(absl::string_view bytes);

}  // namespace kernelgate::cli

#endif  // KERNELGATE_CLIENTS_CLI_EVAL_SAMPLES_H_
