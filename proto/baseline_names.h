// The names of the baselines, as requests and grades spell them.

#ifndef KERNELGATE_PROTO_BASELINE_NAMES_H_
#define KERNELGATE_PROTO_BASELINE_NAMES_H_

#include <string>

namespace kernelgate {

inline constexpr char kNaive[] = "naive";
inline constexpr char kPyTorchEager[] = "pytorch-eager";
inline constexpr char kPyTorchCompile[] = "pytorch-compile";
// For each timed case, the fastest of the three. It is the default.
inline constexpr char kFastest[] = "fastest";

// Completes the words "twice the speed of".
inline std::string DescribeBaseline(const std::string& name) {
  return name == kFastest ? "the fastest baseline" : name;
}

}  // namespace kernelgate

#endif  // KERNELGATE_PROTO_BASELINE_NAMES_H_
