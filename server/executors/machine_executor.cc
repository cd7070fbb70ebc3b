#include "server/executors/machine_executor.h"

#include <utility>

#include "base/status_macros.h"
#include "compiler/toolchain/jailed_job.h"

namespace kernelgate {
namespace {

// One that is named may be one that cannot be had. That is said before any work is done.
bool NamesBaselines(const ipc::Call& call) {
  return call.kind() == ipc::Call::KIND_GRADE &&
         (!call.spec().baseline().empty() || !call.spec().other_baselines().empty());
}

}  // namespace

MachineExecutor::MachineExecutor(Lazy<CompileStage>::Factory make_stage, CompilePool::Size size,
                                 std::unique_ptr<CardJudge> judge)
    : stage_(std::move(make_stage)), pool_(size), judge_(std::move(judge)) {}

absl::Status MachineExecutor::Prepare() {
  KG_RETURN_IF_ERROR(judge_->Prepare());
  KG_RETURN_IF_ERROR(AsGraderFailure(stage_.Get().status()));
  if (!out_of_room_) return absl::OkStatus();
  const absl::Status room = CheckRoomForTemporaryFiles();
  out_of_room_ = !room.ok();
  return room.ok() ? room : absl::UnavailableError(room.message());
}

absl::StatusOr<v1::Environment> MachineExecutor::Describe() {
  KG_ASSIGN_OR_RETURN(const ipc::CardInfo card, judge_->Describe());
  return card.environment();
}

absl::StatusOr<ipc::CallResult> MachineExecutor::Run(const Task& task, const ipc::Call& call,
                                                     const CallListener& listener) {
  ipc::Call for_judge = call;
  if (NamesBaselines(call)) {
    for_judge.set_kind(ipc::Call::KIND_CHECK_BASELINES);
    KG_RETURN_IF_ERROR(AsGraderFailure(judge_->Run(task, for_judge, {}).status()));
    for_judge.set_kind(call.kind());
  }
  KG_ASSIGN_OR_RETURN(*for_judge.mutable_compiled(), Compile(task, call, listener));
  if (!for_judge.compiled().has_answer()) {
    ipc::CallResult result;
    *result.mutable_grade() = for_judge.compiled().grade();
    return result;
  }
  absl::StatusOr<ipc::CallResult> result = judge_->Run(task, for_judge, listener);
  if (!result.ok()) return AsGraderFailure(result.status());
  return result;
}

absl::StatusOr<ipc::Compiled> MachineExecutor::Compile(const Task& task, const ipc::Call& call,
                                                       const CallListener& listener) {
  const absl::StatusOr<ipc::CardInfo> card = judge_->Describe();
  if (!card.ok()) return absl::UnavailableError(card.status().message());
  const absl::StatusOr<CompileStage*> stage = stage_.Get();
  if (!stage.ok()) return absl::UnavailableError(stage.status().message());

  const Requester requester = Requester::Of(call, listener);
  Claimant claimant = requester.claimant;
  claimant.wanted = [&] { return !interrupted_ && requester.claimant.IsWanted(); };
  KG_RETURN_IF_ERROR(Announce(requester, v1::GATE_COMPILE, 0, 1, "compiling"));
  absl::StatusOr<ipc::Compiled> compiled;
  const absl::Status status = pool_.Run(claimant, [&](const sandbox::Supervisor& supervisor) {
    return (compiled = (**stage)(supervisor, task, call, *card)).status();
  });
  if (status.ok()) return compiled;
  if (interrupted_) return absl::UnavailableError("the server is stopping");
  if (absl::IsCancelled(status)) return status;
  // Then no other call would fare better, and this one is kept until there is room.
  const absl::Status room = CheckRoomForTemporaryFiles();
  out_of_room_ = !room.ok();
  return room.ok() ? AsGraderFailure(status) : absl::UnavailableError(room.message());
}

v1::ServerStatus::Compiles MachineExecutor::ReportCompiles() {
  const CompilePool::Usage usage = pool_.usage();
  v1::ServerStatus::Compiles compiles;
  compiles.set_slots(pool_.size().slots);
  compiles.set_running(usage.running);
  compiles.set_waiting(usage.waiting);
  compiles.set_memory_budget_bytes(static_cast<int64_t>(pool_.size().memory_bytes));
  compiles.set_memory_bytes(static_cast<int64_t>(usage.memory_bytes));
  return compiles;
}

void MachineExecutor::Interrupt() {
  interrupted_ = true;
  judge_->Interrupt();
}

}  // namespace kernelgate
