#include "server/service.h"

#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "base/status_macros.h"
#include "base/text.h"
#include "compiler/targets.h"
#include "server/local_grading.h"
#include "tasks/prompt.h"

namespace kernelgate {
namespace {

// gRPC carries the message in a header, and clients refuse large headers.
constexpr size_t kMaxErrorBytes = 2000;

template <typename Message>
grpc::Status Respond(absl::StatusOr<Message> result, Message* response) {
  if (!result.ok()) {
    return {static_cast<grpc::StatusCode>(result.status().code()),
            Printable(result.status().message(), kMaxErrorBytes)};
  }
  *response = *std::move(result);
  return grpc::Status::OK;
}

v1::Task ToMessage(const Task& task) {
  v1::Task message;
  message.set_name(task.name);
  message.set_version(task.version);
  message.set_signature(task.Declaration());
  *message.mutable_definition() = task.definition;
  return message;
}

absl::Status TrialsWerePruned(const v1::Grade& grade) {
  return absl::FailedPreconditionError(
      absl::StrCat("grade ", grade.id(), " no longer has that trial: ", grade.pruned_trials(),
                   " of its trials were pruned"));
}

absl::StatusOr<v1::Trial> SelectTrial(const v1::Grade& grade,
                                      const v1::ReplayTrialRequest& request) {
  if (grade.pruned_trials() > 0 && grade.trials().empty()) return TrialsWerePruned(grade);
  if (grade.trials().empty()) {
    return absl::FailedPreconditionError(
        absl::StrCat("grade ", grade.id(), " stopped at gate 1, and has no trials"));
  }
  if (request.which_case() == v1::ReplayTrialRequest::WHICH_NOT_SET)
    return *grade.trials().rbegin();
  for (const v1::Trial& trial : grade.trials()) {
    if (request.has_seed() ? trial.seed() == request.seed()
                           : trial.number() == request.trial_number()) {
      return trial;
    }
  }
  if (grade.pruned_trials() > 0) return TrialsWerePruned(grade);
  return absl::NotFoundError(absl::StrCat("grade ", grade.id(), " has no such ",
                                          request.has_seed() ? "seed" : "trial",
                                          "; its trials are 1 to ", grade.trials_size()));
}

// A failure can quote the source.
absl::Status FailureAsSeenBy(const Caller& caller, const db::Fate& fate) {
  if (caller.MaySeeSecretsOf(fate.owner)) return fate.failure;
  return {fate.failure.code(), "the grader failed, and only the submission's owner may see how"};
}

}  // namespace

Service::Service(Catalog catalog, Lazy<db::Store>::Factory open_store,
                 Lazy<Grader>::Factory open_grader)
    : Service(std::move(catalog), std::move(open_store),
              std::make_unique<LocalGrading>(std::move(open_grader)), {}) {}

Service::Service(Catalog catalog, Lazy<db::Store>::Factory open_store,
                 std::unique_ptr<Grading> grading, const QueueOptions& options)
    : catalog_(std::move(catalog)),
      store_(std::move(open_store)),
      grading_(std::move(grading)),
      queue_(catalog_, store_, *grading_, options),
      waiters_(options.max_waiters, "calls that wait for a grade"),
      unqueued_(options.max_unqueued, "calls that compile or replay") {}

absl::StatusOr<v1::Environment> Service::OpenEverything() {
  KG_RETURN_IF_ERROR(queue_.Start());
  return grading_->Describe();
}

absl::StatusOr<Caller> Service::Identify(const Context& context) const {
  return authenticator_ ? authenticator_(context) : Caller::Anyone();
}

absl::StatusOr<Caller> Service::IdentifySubmitter(const Context& context) const {
  KG_ASSIGN_OR_RETURN(Caller caller, Identify(context));
  KG_RETURN_IF_ERROR(caller.RequireSubmit());
  return caller;
}

absl::StatusOr<db::Submission> Service::Admit(const Caller& caller,
                                              const v1::GradeSourceRequest& request) const {
  KG_ASSIGN_OR_RETURN(const Task* task, catalog_.Find(request.task()));
  KG_ASSIGN_OR_RETURN(const Source source,
                      Source::FromBytes(request.source(), request.file_name()));
  KG_RETURN_IF_ERROR(ParseRoute(request.route()).status());
  if (!request.baseline().empty()) KG_RETURN_IF_ERROR(CheckBaselineName(request.baseline()));
  KG_RETURN_IF_ERROR(CheckRequestId(request.request_id()));
  return db::Submission{.task = task->name,
                        .file_name = source.file_name,
                        .source = request.source(),
                        .owner = caller.name,
                        .request_id = request.request_id(),
                        .baseline = request.baseline(),
                        .route = request.route(),
                        .thorough = request.thorough()};
}

absl::StatusOr<v1::Grade> Service::Disclose(const Caller& caller, int64_t id,
                                            const db::Fate& fate) {
  KG_RETURN_IF_ERROR(caller.RequireRead(fate.owner));
  if (fate.server != 0 || !fate.failure.ok()) {
    return absl::FailedPreconditionError(absl::StrCat(
        "submission ", id, " has no grade: ",
        fate.server != 0 ? "it is in the queue" : FailureAsSeenBy(caller, fate).message()));
  }
  KG_ASSIGN_OR_RETURN(db::Store* const store, store_.Get());
  KG_ASSIGN_OR_RETURN(v1::Grade grade, store->GetGrade(id));
  if (!caller.MaySeeSecretsOf(fate.owner)) Redact(grade);
  return grade;
}

absl::StatusOr<v1::Grade> Service::AwaitOutcome(const Caller& caller, int64_t id,
                                                const Queue::Waiter& waiter) {
  KG_ASSIGN_OR_RETURN(const db::Fate fate, queue_.Wait(id, waiter));
  if (!fate.failure.ok()) return FailureAsSeenBy(caller, fate);
  return Disclose(caller, id, fate);
}

absl::StatusOr<worker::JudgeResult> Service::RunUnqueued(const Task& task, worker::JudgeCall call) {
  KG_ASSIGN_OR_RETURN(const CallLimit::Pass pass, unqueued_.Enter());
  KG_RETURN_IF_ERROR(grading_->Prepare());
  call.mutable_request()->set_task(task.name);
  call.set_task_version(task.version);
  return grading_->Run(task, call, nullptr);
}

absl::StatusOr<v1::Grade> Service::Grade(const Context& context,
                                         const v1::GradeSourceRequest& request,
                                         std::function<void(const v1::Progress&)> show) {
  KG_ASSIGN_OR_RETURN(const Caller caller, IdentifySubmitter(context));
  std::vector<db::Submission> submissions(1);
  KG_ASSIGN_OR_RETURN(submissions[0], Admit(caller, request));
  KG_ASSIGN_OR_RETURN(const CallLimit::Pass pass, waiters_.Enter());
  KG_ASSIGN_OR_RETURN(const std::vector<int64_t> ids,
                      queue_.Accept(std::exchange(submissions, {})));
  absl::StatusOr<v1::Grade> grade =
      AwaitOutcome(caller, ids[0], {[&] { return context.IsCancelled(); }, std::move(show)});
  if (absl::IsCancelled(grade.status()) && request.request_id().empty()) queue_.Cancel(ids[0]);
  return grade;
}

absl::StatusOr<v1::SubmitSourcesResponse> Service::Submit(const Context& context,
                                                          const v1::SubmitSourcesRequest& batch) {
  KG_ASSIGN_OR_RETURN(const Caller caller, IdentifySubmitter(context));
  KG_RETURN_IF_ERROR(CheckBatch(batch));
  std::vector<db::Submission> submissions;
  for (const v1::GradeSourceRequest& request : batch.sources()) {
    absl::StatusOr<db::Submission> submission = Admit(caller, request);
    if (!submission.ok()) {
      return absl::Status(submission.status().code(),
                          absl::StrCat("source ", submissions.size() + 1, " of ",
                                       batch.sources_size(), ": ", submission.status().message()));
    }
    submissions.push_back(*std::move(submission));
  }
  KG_ASSIGN_OR_RETURN(const std::vector<int64_t> ids, queue_.Accept(submissions));
  v1::SubmitSourcesResponse response;
  response.mutable_ids()->Add(ids.begin(), ids.end());
  return response;
}

absl::StatusOr<v1::Grade> Service::Wait(const Context& context, int64_t id) {
  KG_ASSIGN_OR_RETURN(const Caller caller, Identify(context));
  KG_ASSIGN_OR_RETURN(db::Store* const store, store_.Get());
  KG_ASSIGN_OR_RETURN(const db::Fate fate, store->GetFate(id));
  KG_RETURN_IF_ERROR(caller.RequireRead(fate.owner));
  KG_ASSIGN_OR_RETURN(const CallLimit::Pass pass, waiters_.Enter());
  return AwaitOutcome(caller, id, {[&] { return context.IsCancelled(); }});
}

absl::StatusOr<v1::Grade> Service::CompileOnly(const Context& context,
                                               const v1::CompileSourceRequest& request) {
  KG_ASSIGN_OR_RETURN(const Caller caller, IdentifySubmitter(context));
  KG_ASSIGN_OR_RETURN(const Task* task, catalog_.Find(request.task()));
  KG_RETURN_IF_ERROR(Source::FromBytes(request.source(), request.file_name()).status());
  KG_RETURN_IF_ERROR(ParseRoute(request.route()).status());
  if (!request.target().empty()) KG_RETURN_IF_ERROR(FindTarget(request.target()).status());
  worker::JudgeCall call;
  call.set_kind(worker::JudgeCall::KIND_COMPILE);
  call.mutable_request()->set_source(request.source());
  call.mutable_request()->set_file_name(request.file_name());
  call.mutable_request()->set_route(request.route());
  call.set_target(request.target());
  KG_RETURN_IF_ERROR(grading_->Describe().status());  // Making the grader is not part of the time.
  const absl::Time accepted = absl::Now();
  KG_ASSIGN_OR_RETURN(worker::JudgeResult result, RunUnqueued(*task, std::move(call)));
  result.mutable_grade()->set_owner(caller.name);
  Stamp(request.source(), accepted, *result.mutable_grade());
  return result.grade();
}

absl::StatusOr<v1::Grade> Service::StoredGrade(const Context& context, int64_t id) {
  KG_ASSIGN_OR_RETURN(const Caller caller, Identify(context));
  KG_ASSIGN_OR_RETURN(db::Store* const store, store_.Get());
  KG_ASSIGN_OR_RETURN(const db::Fate fate, store->GetFate(id));
  return Disclose(caller, id, fate);
}

absl::StatusOr<v1::ReplayTrialResponse> Service::Replay(const Context& context,
                                                        const v1::ReplayTrialRequest& request) {
  KG_ASSIGN_OR_RETURN(const Caller caller, IdentifySubmitter(context));
  KG_ASSIGN_OR_RETURN(db::Store* const store, store_.Get());
  KG_ASSIGN_OR_RETURN(const db::Submission submission, store->GetSubmission(request.grade_id()));
  if (!caller.MaySeeSecretsOf(submission.owner)) {
    return absl::PermissionDeniedError("only its owner or an admin may replay a grade");
  }
  KG_ASSIGN_OR_RETURN(const v1::Grade grade, store->GetGrade(request.grade_id()));
  v1::ReplayTrialResponse response;
  KG_ASSIGN_OR_RETURN(*response.mutable_original(), SelectTrial(grade, request));
  *response.mutable_original_environment() = grade.environment();

  KG_ASSIGN_OR_RETURN(const Task* task, catalog_.Find(grade.task()));
  if (task->version != grade.task_version()) {
    return absl::FailedPreconditionError(absl::StrCat(
        "grade ", grade.id(), " is for version ", grade.task_version(), " of ", task->name,
        ", and this server has ", task->version, "; the seed would give other inputs"));
  }
  worker::JudgeCall call;
  call.set_kind(worker::JudgeCall::KIND_REPLAY);
  call.mutable_request()->set_source(submission.source);
  call.mutable_request()->set_file_name(submission.file_name);
  call.mutable_request()->set_route(grade.environment().compile_route());
  *call.mutable_trial() = response.original();
  KG_ASSIGN_OR_RETURN(const worker::JudgeResult result, RunUnqueued(*task, std::move(call)));
  *response.mutable_replayed() = result.trial();
  *response.mutable_environment() = result.environment();
  return response;
}

absl::StatusOr<v1::ListTasksResponse> Service::AllTasks(const Context& context) const {
  KG_RETURN_IF_ERROR(Identify(context).status());
  v1::ListTasksResponse response;
  for (const auto& [name, task] : catalog_.tasks()) *response.add_tasks() = ToMessage(task);
  return response;
}

absl::StatusOr<v1::Task> Service::TaskWithPrompt(const Context& context, const std::string& name) {
  KG_RETURN_IF_ERROR(Identify(context).status());
  KG_ASSIGN_OR_RETURN(const Task* task, catalog_.Find(name));
  KG_ASSIGN_OR_RETURN(const v1::Environment environment, grading_->Describe());
  const bool emulated = environment.device_kind() == v1::DEVICE_KIND_EMULATOR;
  v1::Task message = ToMessage(*task);
  message.set_prompt(
      WritePrompt(*task, absl::StrCat(emulated ? "an NVIDIA GPU" : environment.device(), " (",
                                      environment.architecture(), ")")));
  return message;
}

grpc::Status Service::GradeSource(grpc::ServerContext* context,
                                  const v1::GradeSourceRequest* request, v1::Grade* grade) {
  return Respond(Grade(*context, *request, nullptr), grade);
}

grpc::Status Service::GradeSourceWithProgress(grpc::ServerContext* context,
                                              const v1::GradeSourceRequest* request,
                                              grpc::ServerWriter<v1::GradeUpdate>* writer) {
  v1::GradeUpdate update;
  absl::StatusOr<v1::Grade> grade = Grade(*context, *request, [&](const v1::Progress& step) {
    *update.mutable_progress() = step;
    writer->Write(update);
  });
  grpc::Status status = Respond(std::move(grade), update.mutable_grade());
  if (status.ok()) writer->Write(update);
  return status;
}

grpc::Status Service::SubmitSources(grpc::ServerContext* context,
                                    const v1::SubmitSourcesRequest* request,
                                    v1::SubmitSourcesResponse* response) {
  return Respond(Submit(*context, *request), response);
}

grpc::Status Service::WaitGrade(grpc::ServerContext* context, const v1::GetGradeRequest* request,
                                v1::Grade* grade) {
  return Respond(Wait(*context, request->id()), grade);
}

grpc::Status Service::CompileSource(grpc::ServerContext* context,
                                    const v1::CompileSourceRequest* request, v1::Grade* grade) {
  return Respond(CompileOnly(*context, *request), grade);
}

grpc::Status Service::GetGrade(grpc::ServerContext* context, const v1::GetGradeRequest* request,
                               v1::Grade* grade) {
  return Respond(StoredGrade(*context, request->id()), grade);
}

grpc::Status Service::ReplayTrial(grpc::ServerContext* context,
                                  const v1::ReplayTrialRequest* request,
                                  v1::ReplayTrialResponse* response) {
  return Respond(Replay(*context, *request), response);
}

grpc::Status Service::ListTasks(grpc::ServerContext* context,
                                const v1::ListTasksRequest* /*request*/,
                                v1::ListTasksResponse* response) {
  return Respond(AllTasks(*context), response);
}

grpc::Status Service::GetTask(grpc::ServerContext* context, const v1::GetTaskRequest* request,
                              v1::Task* task) {
  return Respond(TaskWithPrompt(*context, request->name()), task);
}

}  // namespace kernelgate
