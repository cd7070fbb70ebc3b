// Grading by a Grader in this process.

#ifndef KERNELGATE_SERVER_EXECUTORS_LOCAL_GRADING_H_
#define KERNELGATE_SERVER_EXECUTORS_LOCAL_GRADING_H_

#include <memory>
#include <utility>

#include "absl/base/thread_annotations.h"
#include "absl/synchronization/mutex.h"
#include "base/lazy.h"
#include "graders/grader.h"
#include "server/executors/executor.h"

namespace kernelgate {

// An error means that no submission would fare better: the device is lost, or there is no room for
// temporary files.
absl::Status CheckFitness(Grader& grader);

// Carries out a call. If it fails through no fault of its own, `unfit` is set to CheckFitness's
// error.
absl::StatusOr<ipc::JudgeResult> Answer(Grader& grader, const Task& task,
                                        const ipc::JudgeCall& call,
                                        const Grading::Listener& listener, absl::Status& unfit);

class LocalGrading final : public Grading {
 public:
  explicit LocalGrading(Lazy<Grader>::Factory open) : open_(std::move(open)) {}

  absl::Status Prepare() override { return Get().status(); }
  absl::StatusOr<v1::Environment> Describe() override;
  absl::StatusOr<ipc::JudgeResult> Run(const Task& task, const ipc::JudgeCall& call,
                                       const Listener& listener) override;
  // A thread cannot be killed, so its grade goes on until its listener cancels it.
  void Interrupt() override {}

 private:
  absl::StatusOr<std::shared_ptr<Grader>> Get();

  const Lazy<Grader>::Factory open_;

  absl::Mutex mutex_;
  std::shared_ptr<Grader> grader_ ABSL_GUARDED_BY(mutex_);
  absl::Status unfit_ ABSL_GUARDED_BY(mutex_);  // Of `grader_`.
};

}  // namespace kernelgate

#endif  // KERNELGATE_SERVER_EXECUTORS_LOCAL_GRADING_H_
