// Carries out calls on this machine: gate 1 in the compile pool, and then the rest on a card.
//
// A call holds a slot only while it compiles, and is given to a card only after that. So neither
// ever waits for the other.

#ifndef KERNELGATE_SERVER_EXECUTORS_MACHINE_EXECUTOR_H_
#define KERNELGATE_SERVER_EXECUTORS_MACHINE_EXECUTOR_H_

#include <atomic>
#include <functional>
#include <memory>

#include "base/lazy.h"
#include "scheduler/compile_pool.h"
#include "server/executors/card_judge.h"
#include "server/executors/executor.h"

namespace kernelgate {

class MachineExecutor final : public Executor {
 public:
  // As RunCompileStage, with a sandbox under the supervisor.
  using CompileStage = std::function<absl::StatusOr<ipc::Compiled>(
      const sandbox::Supervisor&, const Task&, const ipc::Call&, const ipc::CardInfo&)>;

  // The stage is made when it is first needed.
  MachineExecutor(Lazy<CompileStage>::Factory make_stage, CompilePool::Size size,
                  std::unique_ptr<CardJudge> judge);

  absl::Status Prepare() override;
  absl::StatusOr<v1::Environment> Describe() override;
  absl::StatusOr<ipc::CallResult> Run(const Task& task, const ipc::Call& call,
                                      const CallListener& listener) override;
  int cards() const override { return judge_->cards(); }
  // One in each compile slot, and for each card one on it and one that is next in line.
  int slots() override { return pool_.size().slots + 2 * cards(); }
  v1::ServerStatus::Compiles ReportCompiles() override;
  void Interrupt() override;

 private:
  absl::StatusOr<ipc::Compiled> Compile(const Task& task, const ipc::Call& call,
                                        const CallListener& listener);

  Lazy<CompileStage> stage_;
  CompilePool pool_;
  const std::unique_ptr<CardJudge> judge_;
  std::atomic<bool> out_of_room_ = false;  // For temporary files, when it was last looked at.
  std::atomic<bool> interrupted_ = false;
};

}  // namespace kernelgate

#endif  // KERNELGATE_SERVER_EXECUTORS_MACHINE_EXECUTOR_H_
