// Knows which submissions calls wait for, and has one cancelled once nobody wants it.
//
// A submission is wanted by claims, which are on disk, and by waiting calls, which are counted
// here. Having neither is not enough to be cancelled, for so it is with much that a killed server
// left. Somebody must also have given it up.

#ifndef KERNELGATE_SERVER_QUEUE_DEMAND_H_
#define KERNELGATE_SERVER_QUEUE_DEMAND_H_

#include <cstdint>
#include <functional>
#include <map>
#include <utility>
#include <vector>

#include "absl/base/thread_annotations.h"
#include "absl/status/statusor.h"
#include "absl/synchronization/mutex.h"

namespace kernelgate {

// Thread-safe.
class Demand {
 public:
  using Ids = std::vector<int64_t>;
  // Ends those that are pending and have no claim, and gives them. It is called under the lock.
  using Cancel = std::function<absl::StatusOr<Ids>(const Ids&, const absl::Status& why)>;

  explicit Demand(Cancel cancel) : cancel_(std::move(cancel)) {}

  // Counts a call for each id that `find` gives. Nothing is cancelled in between.
  absl::Status Enter(const std::function<absl::StatusOr<Ids>()>& find);
  void Leave(const Ids& ids);

  // Gives those that are cancelled now. One that a call waits for is when the last has left.
  absl::StatusOr<Ids> GiveUp(const Ids& ids, const absl::Status& why);

 private:
  struct Waited {
    int calls = 0;
    absl::Status given_up;
  };

  const Cancel cancel_;
  absl::Mutex mutex_;
  std::map<int64_t, Waited> waited_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace kernelgate

#endif  // KERNELGATE_SERVER_QUEUE_DEMAND_H_
