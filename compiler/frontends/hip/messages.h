// Makes clang's messages easier to read. Only wording comes from here, never a verdict.

#ifndef KERNELGATE_COMPILER_FRONTENDS_HIP_MESSAGES_H_
#define KERNELGATE_COMPILER_FRONTENDS_HIP_MESSAGES_H_

#include <string>

#include "absl/strings/string_view.h"
#include "absl/strings/strip.h"
#include "compiler/diagnostics/diagnostics.h"

namespace kernelgate::hip {

// One line that says why a compilation failed.
inline std::string FirstClangError(absl::string_view log) {
  std::string line = FirstError(log);
  // The entry point's assertions are whole sentences of our own, which follow the quoted condition.
  const size_t end_of_condition = line.rfind('\'');
  if (!line.starts_with("kernelgate:") || line.find("static") == line.npos ||
      end_of_condition == line.npos) {
    return line;
  }
  const size_t start = line.find_first_not_of("': \"", end_of_condition);
  return start == line.npos ? line : std::string(absl::StripSuffix(line.substr(start), "\""));
}

}  // namespace kernelgate::hip

#endif  // KERNELGATE_COMPILER_FRONTENDS_HIP_MESSAGES_H_
