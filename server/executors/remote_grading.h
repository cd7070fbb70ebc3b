// Grading by a judge in a process of its own, which is replaced when it ends or hangs.

#ifndef KERNELGATE_SERVER_EXECUTORS_REMOTE_GRADING_H_
#define KERNELGATE_SERVER_EXECUTORS_REMOTE_GRADING_H_

#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/base/thread_annotations.h"
#include "absl/synchronization/mutex.h"
#include "server/executors/executor.h"
#include "server/executors/judge_process.h"
#include "server/server.h"

namespace kernelgate {

// Every judge after the first must find the first one's device. How each ended goes to standard
// error.
class RemoteGrading final : public Grading {
 public:
  RemoteGrading(std::filesystem::path program, const ServerOptions& options,
                const JudgeLimits& limits = {});

  // Prepares, and gives one like itself for each other card of the same model.
  absl::StatusOr<std::vector<std::unique_ptr<Grading>>> MakeTwins();

  absl::Status Prepare() override { return Get().status(); }
  absl::StatusOr<v1::Environment> Describe() override;
  absl::StatusOr<ipc::JudgeResult> Run(const Task& task, const ipc::JudgeCall& call,
                                       const Listener& listener) override;
  void Interrupt() override;

 private:
  RemoteGrading(std::filesystem::path program, ipc::JudgeStart start, const JudgeLimits& limits,
                std::string card);

  absl::StatusOr<std::shared_ptr<JudgeProcess>> Get();
  absl::StatusOr<std::shared_ptr<JudgeProcess>> Replace()
      ABSL_EXCLUSIVE_LOCKS_REQUIRED(start_mutex_);

  const std::filesystem::path program_;
  const JudgeLimits limits_;
  const std::string card_;  // As in JudgeProcess::Spawn.

  // Held while a judge is checked or started, which can take minutes.
  absl::Mutex start_mutex_ ABSL_ACQUIRED_BEFORE(mutex_);
  ipc::JudgeStart start_ ABSL_GUARDED_BY(start_mutex_);
  std::vector<std::string> twins_ ABSL_GUARDED_BY(start_mutex_);
  absl::Status failure_ ABSL_GUARDED_BY(start_mutex_);
  absl::Time failure_time_ ABSL_GUARDED_BY(start_mutex_) = absl::InfinitePast();

  absl::Mutex mutex_;
  std::shared_ptr<JudgeProcess> judge_ ABSL_GUARDED_BY(mutex_);
  std::optional<v1::Environment> environment_ ABSL_GUARDED_BY(mutex_);
  bool interrupted_ ABSL_GUARDED_BY(mutex_) = false;
};

}  // namespace kernelgate

#endif  // KERNELGATE_SERVER_EXECUTORS_REMOTE_GRADING_H_
