#include "server/executors/local_grading.h"

#include "base/status_macros.h"
#include "compiler/targets.h"
#include "compiler/toolchain/jailed_job.h"

namespace kernelgate {
namespace {

absl::StatusOr<ipc::JudgeResult> ReplayOn(Grader& grader, const Task& task, const Source& source,
                                          const v1::Trial& trial, Route stored) {
  // The routes' machine code differs a little. A grade from another vendor's GPU takes this one's.
  const bool same_route = grader.card().compiler().RoutesFor(source, stored).ok();
  ipc::JudgeResult result;
  KG_ASSIGN_OR_RETURN(*result.mutable_trial(),
                      grader.Replay(task, source, trial, same_route ? stored : Route::kAuto));
  v1::Environment& environment = *result.mutable_environment() = grader.environment();
  if (same_route && stored == Route::kNvcc) {
    environment.set_compile_route("nvcc");
    environment.clear_compiler();
  }
  return result;
}

absl::StatusOr<ipc::JudgeResult> CarryOut(Grader& grader, const Task& task,
                                          const ipc::JudgeCall& call,
                                          const Grading::Listener& listener) {
  const v1::GradeSourceRequest& request = call.request();
  KG_ASSIGN_OR_RETURN(const Source source,
                      Source::FromBytes(request.source(), request.file_name()));
  if (call.kind() == ipc::JudgeCall::KIND_REPLAY) {
    return ReplayOn(grader, task, source, call.trial(),
                    ParseRoute(request.route()).value_or(Route::kAuto));
  }
  KG_ASSIGN_OR_RETURN(const Route route, ParseRoute(request.route()));
  ipc::JudgeResult result;
  if (call.kind() == ipc::JudgeCall::KIND_COMPILE) {
    KG_ASSIGN_OR_RETURN(const ipc::Target target, call.target().empty()
                                                      ? grader.card().device().target()
                                                      : FindTarget(call.target()));
    KG_ASSIGN_OR_RETURN(*result.mutable_grade(), grader.CompileOnly(task, source, target, route));
  } else {
    GradeOptions options = {request.baseline(),
                            route,
                            request.thorough(),
                            {call.other_baselines().begin(), call.other_baselines().end()}};
    if (request.has_base()) {
      KG_ASSIGN_OR_RETURN(options.base,
                          Source::FromBytes(request.base().source(), request.file_name()));
      if (request.base().has_threshold()) options.threshold = request.base().threshold();
    }
    KG_ASSIGN_OR_RETURN(*result.mutable_grade(), grader.GradeWith(task, source, options, listener));
  }
  return result;
}

}  // namespace

absl::Status CheckFitness(Grader& grader) {
  KG_ASSIGN_OR_RETURN(const TempDir folder, TempDir::Create());
  KG_RETURN_IF_ERROR(CheckRoomIn(folder.path()));
  return grader.CheckDevice();
}

absl::StatusOr<ipc::JudgeResult> Answer(Grader& grader, const Task& task,
                                        const ipc::JudgeCall& call,
                                        const Grading::Listener& listener, absl::Status& unfit) {
  absl::StatusOr<ipc::JudgeResult> result = CarryOut(grader, task, call, listener);
  if (result.ok() || absl::IsCancelled(result.status())) return result;
  unfit = CheckFitness(grader);
  return unfit.ok() ? AsGraderFailure(result.status()) : absl::UnavailableError(unfit.message());
}

absl::StatusOr<std::shared_ptr<Grader>> LocalGrading::Get() {
  const absl::MutexLock lock(&mutex_);
  if (!unfit_.ok()) {
    // Two graders must not share the device.
    if (grader_.use_count() > 1) return absl::UnavailableError(unfit_.message());
    grader_.reset();
  }
  if (grader_ == nullptr) {
    absl::StatusOr<std::unique_ptr<Grader>> opened = open_();
    if (!opened.ok()) return AsGraderFailure(opened.status());
    grader_ = *std::move(opened);
  }
  if (!unfit_.ok()) unfit_ = CheckFitness(*grader_);
  if (!unfit_.ok()) return absl::UnavailableError(unfit_.message());
  return grader_;
}

absl::StatusOr<v1::Environment> LocalGrading::Describe() {
  KG_ASSIGN_OR_RETURN(const std::shared_ptr<Grader> grader, Get());
  return grader->environment();
}

absl::StatusOr<ipc::JudgeResult> LocalGrading::Run(const Task& task, const ipc::JudgeCall& call,
                                                   const Listener& listener) {
  const absl::StatusOr<std::shared_ptr<Grader>> grader = Get();
  if (!grader.ok()) return absl::UnavailableError(grader.status().message());
  absl::Status unfit;
  absl::StatusOr<ipc::JudgeResult> result = Answer(**grader, task, call, listener, unfit);
  const absl::MutexLock lock(&mutex_);
  unfit_.Update(unfit);
  return result;
}

}  // namespace kernelgate
