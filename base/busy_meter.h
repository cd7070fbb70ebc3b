// How much of the last minute something was in use.

#ifndef KERNELGATE_BASE_BUSY_METER_H_
#define KERNELGATE_BASE_BUSY_METER_H_

#include <algorithm>
#include <deque>
#include <utility>

#include "absl/base/thread_annotations.h"
#include "absl/synchronization/mutex.h"
#include "absl/time/time.h"

namespace kernelgate {

// Thread-safe. A use counts once it has ended.
class BusyMeter {
 public:
  static constexpr absl::Duration kWindow = absl::Minutes(1);

  void Add(absl::Time end, absl::Duration length) {
    const absl::MutexLock lock(&mutex_);
    while (!uses_.empty() && uses_.front().first < end - kWindow) uses_.pop_front();
    uses_.emplace_back(end, length);
  }

  // Of `units` things that share the uses.
  double Share(absl::Time now, int units) {
    const absl::MutexLock lock(&mutex_);
    absl::Duration busy;
    for (const auto& [end, length] : uses_) {
      busy += std::clamp(end - (now - kWindow), absl::ZeroDuration(), length);
    }
    return std::min(absl::FDivDuration(busy, kWindow * units), 1.0);
  }

 private:
  absl::Mutex mutex_;
  std::deque<std::pair<absl::Time, absl::Duration>> uses_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace kernelgate

#endif  // KERNELGATE_BASE_BUSY_METER_H_
