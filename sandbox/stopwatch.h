// Measures time against a child, without the time for which both it and its parent were frozen.

#ifndef KERNELGATE_SANDBOX_STOPWATCH_H_
#define KERNELGATE_SANDBOX_STOPWATCH_H_

#include <algorithm>
#include <chrono>
#include <utility>

#include "absl/time/time.h"

namespace kernelgate::sandbox {

// A process that is stopped, frozen with its cgroup or paused with its machine sees only a gap
// between two readings of the clock. So the owner must read this at least every kInterval, and a
// much longer gap counts for little.
class Stopwatch {
 public:
  static constexpr absl::Duration kInterval = absl::Milliseconds(50);

  absl::Duration Read() {
    const auto before = std::exchange(last_, std::chrono::steady_clock::now());
    return elapsed_ += std::min(absl::FromChrono(last_ - before), 2 * kInterval);
  }

 private:
  std::chrono::steady_clock::time_point last_ = std::chrono::steady_clock::now();
  absl::Duration elapsed_;
};

}  // namespace kernelgate::sandbox

#endif  // KERNELGATE_SANDBOX_STOPWATCH_H_
