// Grading by workers behind a broker. server/executors/fleet/subjects.h has the order of the
// messages.
//
// A worker's silence is counted in echoes: each second the server sends itself a message the way
// that heartbeats come. So a broker that is down, or a server that lags, kills nobody.

#ifndef KERNELGATE_SERVER_EXECUTORS_FLEET_FLEET_EXECUTOR_H_
#define KERNELGATE_SERVER_EXECUTORS_FLEET_FLEET_EXECUTOR_H_

#include <map>
#include <memory>
#include <optional>
#include <thread>

#include "absl/base/thread_annotations.h"
#include "absl/synchronization/mutex.h"
#include "absl/synchronization/notification.h"
#include "server/executors/executor.h"
#include "server/executors/fleet/broker.h"
#include "server/executors/fleet/roster.h"

namespace kernelgate::fleet {

struct FleetOptions {
  std::string default_gpu = "";  // As in Roster.
  int lease_seconds = 15;
  int protocol_version = 0;
  // For a ticket that nobody has claimed.
  absl::Duration republish = absl::Seconds(15);
};

class FleetExecutor final : public Executor {
 public:
  static absl::StatusOr<std::unique_ptr<FleetExecutor>> Start(std::unique_ptr<Broker> broker,
                                                              const FleetOptions& options);
  ~FleetExecutor() override;

  absl::Status Prepare() override { return absl::OkStatus(); }
  absl::StatusOr<v1::Environment> Describe() override { return DescribeGpu(""); }
  absl::StatusOr<v1::Environment> DescribeGpu(const std::string& gpu) override;
  std::shared_ptr<const FleetView> ViewFleet() override;
  // A grade waits for as long as there is no broker or no worker.
  absl::StatusOr<ipc::CallResult> Run(const Task& task, const ipc::Call& call,
                                      const CallListener& listener) override;
  int cards() const override { return 0; }
  int slots() override;
  void Interrupt() override;

 private:
  struct Job {
    // Makes it anyone's again.
    void Release(absl::Duration pause);
    // With OK once all of its result has been received.
    void End(const absl::Status& status);

    std::string gpu;
    std::string owner;
    std::string call;
    ipc::Ticket ticket;
    absl::Time publish_at = absl::InfinitePast();
    // When its ticket last went to the second queue.
    absl::Time sent_beyond_slots = absl::InfinitePast();
    std::string worker;  // That has claimed it.
    int unlisted = 0;    // Heartbeats in a row of that worker without it.
    v1::Progress step;
    std::string received;
    std::optional<absl::Status> outcome;
    absl::CondVar ended;
  };

  FleetExecutor(std::unique_ptr<Broker> broker, const FleetOptions& options);

  absl::Status Follow(Job& job, bool patient, const CallListener& listener);

  // Whether its ticket is to go to the second queue now.
  bool MayGoBeyondSlots(const Job& job) const ABSL_SHARED_LOCKS_REQUIRED(mutex_);
  // The two threads.
  void WatchWorkers(std::unique_ptr<Inbox> heartbeats);
  void AnswerWorkers(std::unique_ptr<Inbox> requests);

  void Hear(const ipc::Heartbeat& heartbeat) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  void Bury(const ipc::Heartbeat& last) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  ipc::ServerReply Reply(const ipc::WorkerRequest& request);
  void Survey() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);

  const std::unique_ptr<Broker> broker_;
  const FleetOptions options_;
  const std::string name_ = NewName();

  absl::Mutex mutex_;
  Roster roster_ ABSL_GUARDED_BY(mutex_);
  std::shared_ptr<const FleetView> view_ ABSL_GUARDED_BY(mutex_);
  std::map<int64_t, Job*> jobs_ ABSL_GUARDED_BY(mutex_);  // Each is on the stack of its Run.
  int64_t last_number_ ABSL_GUARDED_BY(mutex_) = 0;
  int64_t echoes_ ABSL_GUARDED_BY(mutex_) = 0;
  bool interrupted_ ABSL_GUARDED_BY(mutex_) = false;

  absl::Notification stopped_;
  std::thread watcher_;
  std::thread answerer_;
};

}  // namespace kernelgate::fleet

#endif  // KERNELGATE_SERVER_EXECUTORS_FLEET_FLEET_EXECUTOR_H_
