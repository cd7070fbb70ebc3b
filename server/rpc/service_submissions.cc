// The calls that queue submissions, wait for them, cancel them and read their grades.

#include <vector>

#include "absl/strings/str_cat.h"
#include "base/status_macros.h"
#include "graders/rewards/feedback.h"
#include "server/rpc/admission.h"
#include "server/rpc/respond.h"
#include "server/rpc/service.h"

namespace kernelgate {
namespace {

// A failure can quote the source.
absl::Status FailureAsSeenBy(const Caller& caller, const db::SubmissionState& state) {
  if (caller.MaySeeSecretsOf(state.owner)) return state.failure;
  return {state.failure.code(), "the grader failed, and only the submission's owner may see how"};
}

absl::Status CheckStillThere(const grpc::ServerContext& context, const Caller& caller) {
  KG_RETURN_IF_ERROR(caller.RequireUnrevoked());
  return context.IsCancelled() ? absl::CancelledError("the call was cancelled") : absl::OkStatus();
}

}  // namespace

absl::StatusOr<db::SubmissionState> Service::StateFor(const Caller& caller, int64_t id) {
  KG_ASSIGN_OR_RETURN(db::Store* const store, store_.Get());
  KG_ASSIGN_OR_RETURN(db::SubmissionState state, store->GetState(id));
  KG_RETURN_IF_ERROR(caller.RequireRead(state.owner));
  return state;
}

absl::StatusOr<db::SubmissionState> Service::GradedStateFor(const Caller& caller, int64_t id) {
  KG_ASSIGN_OR_RETURN(db::SubmissionState state, StateFor(caller, id));
  if (state.server == 0 && state.failure.ok()) return state;
  return absl::FailedPreconditionError(absl::StrCat(
      "submission ", id, " has no grade: ",
      state.server != 0 ? "it is in the queue" : FailureAsSeenBy(caller, state).message()));
}

absl::StatusOr<v1::Grade> Service::Disclose(const Caller& caller, const db::Receipt& receipt,
                                            const db::SubmissionState& state) {
  if (!state.failure.ok()) return FailureAsSeenBy(caller, state);
  KG_ASSIGN_OR_RETURN(db::Store* const store, store_.Get());
  KG_ASSIGN_OR_RETURN(v1::Grade grade, store->GetGrade(receipt.id));
  grade.set_reused(receipt.reused);
  grade.set_feedback(WriteFeedback(grade));
  if (!caller.MaySeeSecretsOf(state.owner)) Redact(grade);
  return grade;
}

Queue::Waiter Service::WaiterInto(const Context& context, const Caller& caller, v1::Grade& grade) {
  return {
      [&] { return CheckStillThere(context, caller); },
      [&, this](int, const db::Receipt& receipt, const db::SubmissionState& state) -> absl::Status {
        KG_ASSIGN_OR_RETURN(grade, Disclose(caller, receipt, state));
        return absl::OkStatus();
      }};
}

Queue::Waiter Service::WaiterInto(const Context& context, const Caller& caller, Results& results) {
  const auto write = [&, this](int index, const db::Receipt& receipt,
                               const db::SubmissionState& state) {
    if (absl::Status valid = caller.RequireUnrevoked(); !valid.ok()) return valid;
    v1::BatchResult result;
    result.set_index(index);
    result.set_id(receipt.id);
    absl::StatusOr<v1::Grade> grade = Disclose(caller, receipt, state);
    if (absl::IsUnavailable(grade.status())) return grade.status();
    if (grade.ok()) {
      *result.mutable_grade() = *std::move(grade);
    } else {
      result.mutable_failure()->set_code(grade.status().raw_code());
      result.mutable_failure()->set_message(Printable(grade.status().message()));
    }
    return results.Write(result) ? absl::OkStatus() : absl::CancelledError("the client has left");
  };
  return {[&] { return CheckStillThere(context, caller); }, write};
}

absl::StatusOr<v1::Grade> Service::Grade(const Context& context,
                                         const v1::GradeSourceRequest& request,
                                         std::function<void(const v1::Progress&)> show) {
  KG_ASSIGN_OR_RETURN(const Caller caller, IdentifySubmitter(context));
  std::vector<db::Request> requests(1);
  KG_ASSIGN_OR_RETURN(requests[0], Admit(catalog_, caller.name, request, Lifetime::kCall));
  KG_ASSIGN_OR_RETURN(const CallLimit::Pass pass, waiters_.Enter(caller.Holder()));
  v1::Grade grade;
  Queue::Waiter waiter = WaiterInto(context, caller, grade);
  waiter.show = std::move(show);
  KG_RETURN_IF_ERROR(queue_.AcceptAndWait(std::move(requests), waiter));
  return grade;
}

absl::Status Service::GradeMany(const Context& context, const v1::SubmitSourcesRequest& batch,
                                Results& results) {
  KG_ASSIGN_OR_RETURN(const Caller caller, IdentifySubmitter(context));
  KG_ASSIGN_OR_RETURN(std::vector<db::Request> requests,
                      AdmitBatch(catalog_, caller.name, batch, Lifetime::kCall));
  // gRPC's own message is no constant, and would hold the sources until the last has been graded.
  v1::SubmitSourcesRequest().Swap(const_cast<v1::SubmitSourcesRequest*>(&batch));
  KG_ASSIGN_OR_RETURN(const CallLimit::Pass pass, waiters_.Enter(caller.Holder()));
  return queue_.AcceptAndWait(std::move(requests), WaiterInto(context, caller, results));
}

absl::StatusOr<v1::SubmitSourcesResponse> Service::Submit(const Context& context,
                                                          const v1::SubmitSourcesRequest& batch) {
  KG_ASSIGN_OR_RETURN(const Caller caller, IdentifySubmitter(context));
  KG_ASSIGN_OR_RETURN(std::vector<db::Request> requests,
                      AdmitBatch(catalog_, caller.name, batch, Lifetime::kClaim));
  KG_ASSIGN_OR_RETURN(const std::vector<db::Receipt> receipts, queue_.Accept(std::move(requests)));
  v1::SubmitSourcesResponse response;
  for (const db::Receipt& receipt : receipts) response.add_ids(receipt.id);
  return response;
}

absl::StatusOr<v1::Grade> Service::Wait(const Context& context, int64_t id) {
  KG_ASSIGN_OR_RETURN(const Caller caller, Identify(context));
  KG_RETURN_IF_ERROR(caller.RequireName());
  KG_RETURN_IF_ERROR(StateFor(caller, id).status());
  KG_ASSIGN_OR_RETURN(const CallLimit::Pass pass, waiters_.Enter(caller.Holder()));
  v1::Grade grade;
  KG_RETURN_IF_ERROR(queue_.Wait({id}, WaiterInto(context, caller, grade)));
  return grade;
}

absl::Status Service::WaitForMany(const Context& context, const v1::SubmissionIds& request,
                                  Results& results) {
  KG_ASSIGN_OR_RETURN(const Caller caller, Identify(context));
  KG_RETURN_IF_ERROR(caller.RequireName());
  KG_RETURN_IF_ERROR(CheckIdCount(request.ids_size()));
  for (const int64_t id : request.ids()) KG_RETURN_IF_ERROR(StateFor(caller, id).status());
  KG_ASSIGN_OR_RETURN(const CallLimit::Pass pass, waiters_.Enter(caller.Holder()));
  return queue_.Wait({request.ids().begin(), request.ids().end()},
                     WaiterInto(context, caller, results));
}

absl::StatusOr<v1::CancelSubmissionsResponse> Service::Cancel(const Context& context,
                                                              const v1::SubmissionIds& request) {
  KG_ASSIGN_OR_RETURN(const Caller caller, IdentifySubmitter(context));
  KG_RETURN_IF_ERROR(CheckIdCount(request.ids_size()));
  for (const int64_t id : request.ids()) {
    KG_ASSIGN_OR_RETURN(const db::SubmissionState state, StateFor(caller, id));
    if (!caller.MaySeeSecretsOf(state.owner)) {
      return absl::PermissionDeniedError("only its owner or an admin may cancel a submission");
    }
  }
  KG_ASSIGN_OR_RETURN(const std::vector<int64_t> cancelled,
                      queue_.Withdraw({request.ids().begin(), request.ids().end()}));
  v1::CancelSubmissionsResponse response;
  response.mutable_cancelled()->Add(cancelled.begin(), cancelled.end());
  return response;
}

absl::StatusOr<v1::Grade> Service::StoredGrade(const Context& context, int64_t id) {
  KG_ASSIGN_OR_RETURN(const Caller caller, Identify(context));
  KG_ASSIGN_OR_RETURN(const db::SubmissionState state, GradedStateFor(caller, id));
  return Disclose(caller, {id}, state);
}

grpc::Status Service::GradeSource(grpc::ServerContext* context,
                                  const v1::GradeSourceRequest* request, v1::Grade* grade) {
  return Respond(*context, Grade(*context, *request, nullptr), grade);
}

grpc::Status Service::GradeSourceWithProgress(grpc::ServerContext* context,
                                              const v1::GradeSourceRequest* request,
                                              grpc::ServerWriter<v1::GradeUpdate>* writer) {
  v1::GradeUpdate update;
  absl::StatusOr<v1::Grade> grade = Grade(*context, *request, [&](const v1::Progress& step) {
    *update.mutable_progress() = step;
    writer->Write(update);
  });
  grpc::Status status = Respond(*context, std::move(grade), update.mutable_grade());
  if (status.ok()) writer->Write(update);
  return status;
}

grpc::Status Service::GradeBatch(grpc::ServerContext* context,
                                 const v1::SubmitSourcesRequest* request, Results* writer) {
  return Respond(*context, GradeMany(*context, *request, *writer));
}

grpc::Status Service::SubmitSources(grpc::ServerContext* context,
                                    const v1::SubmitSourcesRequest* request,
                                    v1::SubmitSourcesResponse* response) {
  return Respond(*context, Submit(*context, *request), response);
}

grpc::Status Service::WaitGrade(grpc::ServerContext* context, const v1::GetGradeRequest* request,
                                v1::Grade* grade) {
  return Respond(*context, Wait(*context, request->id()), grade);
}

grpc::Status Service::WaitGrades(grpc::ServerContext* context, const v1::SubmissionIds* request,
                                 Results* writer) {
  return Respond(*context, WaitForMany(*context, *request, *writer));
}

grpc::Status Service::CancelSubmissions(grpc::ServerContext* context,
                                        const v1::SubmissionIds* request,
                                        v1::CancelSubmissionsResponse* response) {
  return Respond(*context, Cancel(*context, *request), response);
}

grpc::Status Service::GetGrade(grpc::ServerContext* context, const v1::GetGradeRequest* request,
                               v1::Grade* grade) {
  return Respond(*context, StoredGrade(*context, request->id()), grade);
}

}  // namespace kernelgate
