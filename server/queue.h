// Accepts submissions, has them graded, and answers those who wait. docs/queue.md has the promises.

#ifndef KERNELGATE_SERVER_QUEUE_H_
#define KERNELGATE_SERVER_QUEUE_H_

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <thread>
#include <vector>

#include "absl/base/thread_annotations.h"
#include "absl/synchronization/mutex.h"
#include "absl/synchronization/notification.h"
#include "base/lazy.h"
#include "server/crew.h"

namespace kernelgate {

struct QueueOptions {
  // A private server adopts nothing, and what it leaves behind ends as a failure.
  bool listening = false;
  int max_queue = 10'000;
  absl::Duration drain_time = absl::Seconds(30);
  // One for each CPU's compile, one on the device, and one next in line.
  int threads = static_cast<int>(std::thread::hardware_concurrency()) + 2;
  // Between looks at the judge, a troubled store and other servers.
  absl::Duration interval = absl::Seconds(1);
  // Calls at once.
  int max_waiters = 4096;
  int max_unqueued = 256;
};

// Thread-safe. All that it is given must outlive it.
class Queue {
 public:
  struct Waiter {
    std::function<bool()> has_left;
    std::function<void(const v1::Progress&)> show = nullptr;
  };

  Queue(const Catalog& catalog, Lazy<db::Store>& store, Grading& grading,
        const QueueOptions& options);
  ~Queue();

  Health& health() { return health_; }

  // Makes the grader and starts the threads, unless that has been done.
  absl::Status Start();

  // Starts, and stores all or none. Repeated requests get their ids even when others are refused.
  absl::StatusOr<std::vector<int64_t>> Accept(const std::vector<db::Submission>& submissions);

  // Until the submission, which must exist, is no longer pending on any server. CANCELLED if the
  // waiter leaves, and UNAVAILABLE if the submission cannot be graded now.
  absl::StatusOr<db::Fate> Wait(int64_t id, const Waiter& waiter);

  // Ends a pending submission of this server in a failure, unless the server is stopping.
  void Cancel(int64_t id);

  // As Service::Drain.
  void Drain();

 private:
  enum class Phase { kOpen, kDraining, kStopped };

  // The keeper's thread.
  void Tend();
  absl::Status Inherit(db::Backlog& backlog);
  absl::StatusOr<std::vector<int64_t>> Add(db::Backlog& backlog,
                                           const std::vector<db::Submission>& submissions);
  // Why a waiter for this pending submission would wait in vain.
  absl::Status Obstacle(db::Backlog& backlog, const db::Fate& fate);
  void Enter(Phase phase);
  Phase phase();
  // Null before Start.
  Crew* crew();

  const Catalog& catalog_;
  Grading& grading_;
  const QueueOptions options_;
  Lazy<db::Backlog> backlog_;
  Health health_;
  Noticeboard board_;

  absl::Mutex mutex_;
  Phase phase_ ABSL_GUARDED_BY(mutex_) = Phase::kOpen;
  // Start sets these three once. `device_` is as in Backlog::Add.
  std::string device_ ABSL_GUARDED_BY(mutex_);
  std::unique_ptr<Crew> crew_ ABSL_GUARDED_BY(mutex_);
  std::thread keeper_;
  absl::Notification stopped_;
};

}  // namespace kernelgate

#endif  // KERNELGATE_SERVER_QUEUE_H_
