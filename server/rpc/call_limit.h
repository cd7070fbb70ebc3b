// Bounds the calls of one kind, each of which holds a thread, and shares the bound among callers.

#ifndef KERNELGATE_SERVER_RPC_CALL_LIMIT_H_
#define KERNELGATE_SERVER_RPC_CALL_LIMIT_H_

#include <map>
#include <string>
#include <utility>

#include "absl/base/thread_annotations.h"
#include "absl/status/statusor.h"
#include "absl/synchronization/mutex.h"

namespace kernelgate {

// A holder gets another place only while it has fewer than are free. So it has half at most,
// holders that keep calling come to equal shares, and no call is ended to make room. Thread-safe.
class CallLimit {
 public:
  // A call counts while its pass lives, which must not be longer than the limit does.
  class Pass {
   public:
    Pass(Pass&& other) noexcept
        : limit_(std::exchange(other.limit_, nullptr)), holder_(std::move(other.holder_)) {}
    ~Pass();

   private:
    friend class CallLimit;
    Pass(CallLimit* limit, std::string holder) : limit_(limit), holder_(std::move(holder)) {}

    CallLimit* limit_;
    std::string holder_;
  };

  // `calls` names the kind in refusals.
  CallLimit(int limit, std::string calls) : limit_(limit), calls_(std::move(calls)) {}

  // RESOURCE_EXHAUSTED at the limit, or at the holder's share. The empty holder stands for all
  // callers where they cannot be told apart, and may have every place.
  absl::StatusOr<Pass> Enter(const std::string& holder);

 private:
  const int limit_;
  const std::string calls_;
  absl::Mutex mutex_;
  int inside_ ABSL_GUARDED_BY(mutex_) = 0;
  std::map<std::string, int> held_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace kernelgate

#endif  // KERNELGATE_SERVER_RPC_CALL_LIMIT_H_
