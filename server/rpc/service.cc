#include "server/rpc/service.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "base/status_macros.h"
#include "catalog/prompt.h"
#include "compiler/compiler.h"
#include "compiler/source/source.h"
#include "compiler/targets.h"
#include "graders/rewards/feedback.h"
#include "server/rpc/respond.h"

namespace kernelgate {
namespace {

constexpr int kMaxTasksOnPage = 1000;
constexpr size_t kMaxTaskPageBytes = 1 << 20;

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

}  // namespace

Service::Service(Catalog catalog, Lazy<db::Store>::Factory open_store,
                 std::unique_ptr<Executor> executor, const QueueOptions& options)
    : catalog_(std::move(catalog)),
      store_(std::move(open_store)),
      executor_(std::move(executor)),
      queue_(catalog_, store_, *executor_, options),
      waiters_(options.max_waiters, "calls that wait for a grade"),
      unqueued_(options.max_unqueued, "calls that compile or replay") {}

absl::StatusOr<v1::Environment> Service::OpenEverything() {
  KG_RETURN_IF_ERROR(queue_.Start());
  return executor_->ViewFleet() != nullptr ? v1::Environment() : executor_->Describe();
}

absl::StatusOr<Caller> Service::Identify(const Context& context) const {
  return authenticator_ ? authenticator_(context) : Caller::Anyone();
}

absl::StatusOr<Caller> Service::IdentifySubmitter(const Context& context) const {
  KG_ASSIGN_OR_RETURN(Caller caller, Identify(context));
  KG_RETURN_IF_ERROR(caller.RequireSubmit());
  return caller;
}

absl::StatusOr<ipc::CallResult> Service::RunUnqueued(const Context& context, const Caller& caller,
                                                     const Task& task, ipc::Call call) {
  KG_ASSIGN_OR_RETURN(const CallLimit::Pass pass, unqueued_.Enter(caller.Holder()));
  KG_RETURN_IF_ERROR(executor_->Prepare());
  call.mutable_spec()->set_task(task.name);
  call.mutable_spec()->set_owner(caller.name);
  call.set_priority(v1::PRIORITY_NORMAL);
  call.set_task_version(task.version);
  return executor_->Run(task, call, {.wanted = [&context] { return !context.IsCancelled(); }});
}

absl::StatusOr<v1::Grade> Service::CompileOnly(const Context& context,
                                               const v1::CompileSourceRequest& request) {
  KG_ASSIGN_OR_RETURN(const Caller caller, IdentifySubmitter(context));
  KG_ASSIGN_OR_RETURN(const Task* task, catalog_.Find(request.task()));
  KG_RETURN_IF_ERROR(Source::FromBytes(request.source(), request.file_name()).status());
  KG_RETURN_IF_ERROR(CheckRoute(request.route()));
  if (!request.target().empty()) KG_RETURN_IF_ERROR(FindTarget(request.target()).status());
  ipc::Call call;
  call.set_kind(ipc::Call::KIND_COMPILE);
  ipc::Answer::File& file = *call.mutable_spec()->mutable_answer()->add_files();
  file.set_name(request.file_name());
  file.set_contents(request.source());
  call.mutable_spec()->set_route(request.route());
  call.set_target(request.target());
  KG_RETURN_IF_ERROR(executor_->Describe().status());  // Making the grader is not part of the time.
  const absl::Time accepted = absl::Now();
  KG_ASSIGN_OR_RETURN(ipc::CallResult result, RunUnqueued(context, caller, *task, std::move(call)));
  result.mutable_grade()->set_owner(caller.name);
  Stamp(request.source(), accepted, *result.mutable_grade());
  result.mutable_grade()->set_feedback(WriteFeedback(result.grade()));
  return result.grade();
}

absl::StatusOr<v1::ReplayTrialResponse> Service::Replay(const Context& context,
                                                        const v1::ReplayTrialRequest& request) {
  KG_ASSIGN_OR_RETURN(const Caller caller, IdentifySubmitter(context));
  KG_ASSIGN_OR_RETURN(db::Store* const store, store_.Get());
  KG_ASSIGN_OR_RETURN(const ipc::GradeSpec spec, store->GetSpec(request.grade_id()));
  if (!caller.MaySeeSecretsOf(spec.owner())) {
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
  ipc::Call call;
  call.set_kind(ipc::Call::KIND_REPLAY);
  *call.mutable_spec()->mutable_answer() = spec.answer();
  call.mutable_spec()->set_route(grade.environment().compile_route());
  if (const std::string& gpu = grade.environment().device(); executor_->DescribeGpu(gpu).ok()) {
    call.mutable_spec()->set_gpu(gpu);
  }
  *call.mutable_trial() = response.original();
  KG_ASSIGN_OR_RETURN(const ipc::CallResult result,
                      RunUnqueued(context, caller, *task, std::move(call)));
  *response.mutable_replayed() = result.trial();
  *response.mutable_environment() = result.environment();
  return response;
}

absl::StatusOr<v1::ListTasksResponse> Service::PageOfTasks(
    const Context& context, const v1::ListTasksRequest& request) const {
  KG_RETURN_IF_ERROR(Identify(context).status());
  if (request.page_size() < 0) return absl::InvalidArgumentError("the page size is negative");
  // A token is the name of its page's first task.
  const std::string& token = request.page_token();
  const bool paged = request.page_size() > 0 || !token.empty();
  const int size =
      request.page_size() == 0 ? kMaxTasksOnPage : std::min(request.page_size(), kMaxTasksOnPage);
  const auto tasks = paged ? catalog_.tasks(token, size + 1) : catalog_.tasks();
  auto next = token.empty() ? tasks.begin() : tasks.find(token);
  if (!token.empty() && next == tasks.end()) {
    return absl::InvalidArgumentError("the page token is not one that this server gave");
  }
  v1::ListTasksResponse page;
  for (size_t bytes = 0; next != tasks.end(); ++next) {
    v1::Task task = ToMessage(next->second);
    bytes += task.ByteSizeLong();
    if (paged && !page.tasks().empty() &&
        (page.tasks_size() == size || bytes > kMaxTaskPageBytes)) {
      page.set_next_page_token(next->first);
      break;
    }
    *page.add_tasks() = std::move(task);
  }
  return page;
}

absl::StatusOr<v1::Task> Service::TaskWithPrompt(const Context& context, const std::string& name) {
  KG_RETURN_IF_ERROR(Identify(context).status());
  KG_ASSIGN_OR_RETURN(const Task* task, catalog_.Find(name));
  KG_ASSIGN_OR_RETURN(const v1::Environment environment, executor_->Describe());
  const bool emulated = environment.device_kind() == v1::DEVICE_KIND_EMULATOR;
  v1::Task message = ToMessage(*task);
  message.set_prompt(
      WritePrompt(*task, absl::StrCat(emulated ? "an NVIDIA GPU" : environment.device(), " (",
                                      environment.architecture(), ")")));
  return message;
}

absl::StatusOr<v1::ServerStatus> Service::Report(const Context& context) {
  KG_ASSIGN_OR_RETURN(const Caller caller, Identify(context));
  KG_RETURN_IF_ERROR(caller.RequireReadAll());
  return queue_.Report();
}

grpc::Status Service::GetStatus(grpc::ServerContext* context,
                                const v1::GetStatusRequest* /*request*/, v1::ServerStatus* status) {
  return Respond(*context, Report(*context), status);
}

grpc::Status Service::CompileSource(grpc::ServerContext* context,
                                    const v1::CompileSourceRequest* request, v1::Grade* grade) {
  return Respond(*context, CompileOnly(*context, *request), grade);
}

grpc::Status Service::ReplayTrial(grpc::ServerContext* context,
                                  const v1::ReplayTrialRequest* request,
                                  v1::ReplayTrialResponse* response) {
  return Respond(*context, Replay(*context, *request), response);
}

grpc::Status Service::ListTasks(grpc::ServerContext* context, const v1::ListTasksRequest* request,
                                v1::ListTasksResponse* response) {
  return Respond(*context, PageOfTasks(*context, *request), response);
}

grpc::Status Service::GetTask(grpc::ServerContext* context, const v1::GetTaskRequest* request,
                              v1::Task* task) {
  return Respond(*context, TaskWithPrompt(*context, request->name()), task);
}

}  // namespace kernelgate
