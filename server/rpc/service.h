// kernelgate.v1.GraderService. The calls on submissions are in service_submissions.cc, and those on
// rewards in service_rewards.cc.

#ifndef KERNELGATE_SERVER_RPC_SERVICE_H_
#define KERNELGATE_SERVER_RPC_SERVICE_H_

#include <cstdint>
#include <functional>
#include <memory>
#include <string>

#include "base/lazy.h"
#include "catalog/catalog.h"
#include "db/store.h"
#include "graders/grader.h"
#include "kernelgate/v1/service.grpc.pb.h"
#include "server/auth/caller.h"
#include "server/queue/queue.h"
#include "server/rpc/call_limit.h"
#include "server/rpc/limits.h"

namespace kernelgate {

// The store and the grader are made when first needed, so that a private server that only lists
// tasks opens no database, and one that only shows a grade opens no GPU.
class Service final : public v1::GraderService::Service {
 public:
  Service(Catalog catalog, Lazy<db::Store>::Factory open_store, std::unique_ptr<Executor> executor,
          const QueueOptions& options);

  // For before the first call. Without an authenticator every caller is Anyone.
  void UseAuthenticator(Authenticator authenticator) { authenticator_ = std::move(authenticator); }
  // `report` is told now, and then from any thread until Drain begins, whether submissions can be
  // graded. It must not call the service.
  void WatchHealth(std::function<void(bool)> report) { queue_.health().Watch(std::move(report)); }

  // Refuses new submissions, and returns when the accepted ones are graded, or cannot be, or the
  // time is up. What is left stays on disk, and its waiters are told so.
  void Drain() { queue_.Drain(); }

  int cards() const { return executor_->cards(); }

  const Catalog& catalog() const { return catalog_; }
  const Metrics& metrics() const { return queue_.metrics(); }

  // Makes the store and the grader now, and takes up what dead servers have left. A fleet has no
  // one environment, and gives an empty one.
  absl::StatusOr<v1::Environment> OpenEverything();

  grpc::Status GradeSource(grpc::ServerContext* context, const v1::GradeSourceRequest* request,
                           v1::Grade* grade) override;
  grpc::Status GradeSourceWithProgress(grpc::ServerContext* context,
                                       const v1::GradeSourceRequest* request,
                                       grpc::ServerWriter<v1::GradeUpdate>* writer) override;
  grpc::Status SubmitSources(grpc::ServerContext* context, const v1::SubmitSourcesRequest* request,
                             v1::SubmitSourcesResponse* response) override;
  grpc::Status WaitGrade(grpc::ServerContext* context, const v1::GetGradeRequest* request,
                         v1::Grade* grade) override;
  grpc::Status GradeBatch(grpc::ServerContext* context, const v1::SubmitSourcesRequest* request,
                          grpc::ServerWriter<v1::BatchResult>* writer) override;
  grpc::Status WaitGrades(grpc::ServerContext* context, const v1::SubmissionIds* request,
                          grpc::ServerWriter<v1::BatchResult>* writer) override;
  grpc::Status CancelSubmissions(grpc::ServerContext* context, const v1::SubmissionIds* request,
                                 v1::CancelSubmissionsResponse* response) override;
  grpc::Status ScoreGrades(grpc::ServerContext* context, const v1::ScoreGradesRequest* request,
                           v1::ScoreGradesResponse* response) override;
  grpc::Status ListRewards(grpc::ServerContext* context, const v1::ListRewardsRequest* request,
                           v1::ListRewardsResponse* response) override;
  grpc::Status CompileSource(grpc::ServerContext* context, const v1::CompileSourceRequest* request,
                             v1::Grade* grade) override;
  grpc::Status GetGrade(grpc::ServerContext* context, const v1::GetGradeRequest* request,
                        v1::Grade* grade) override;
  grpc::Status ReplayTrial(grpc::ServerContext* context, const v1::ReplayTrialRequest* request,
                           v1::ReplayTrialResponse* response) override;
  grpc::Status ListTasks(grpc::ServerContext* context, const v1::ListTasksRequest* request,
                         v1::ListTasksResponse* response) override;
  grpc::Status GetTask(grpc::ServerContext* context, const v1::GetTaskRequest* request,
                       v1::Task* task) override;
  grpc::Status GetStatus(grpc::ServerContext* context, const v1::GetStatusRequest* request,
                         v1::ServerStatus* status) override;

 private:
  using Context = grpc::ServerContext;
  using Results = grpc::ServerWriter<v1::BatchResult>;

  absl::StatusOr<Caller> Identify(const Context& context) const;
  absl::StatusOr<Caller> IdentifySubmitter(const Context& context) const;
  // The state of a submission that the caller may read.
  absl::StatusOr<db::SubmissionState> StateFor(const Caller& caller, int64_t id);
  // The same, but FAILED_PRECONDITION, with the reason, unless it is a grade.
  absl::StatusOr<db::SubmissionState> GradedStateFor(const Caller& caller, int64_t id);
  // What the caller may see of an ended submission's grade, or of its failure.
  absl::StatusOr<v1::Grade> Disclose(const Caller& caller, const db::Receipt& receipt,
                                     const db::SubmissionState& state);
  // These refer to all of their arguments.
  Queue::Waiter WaiterInto(const Context& context, const Caller& caller, v1::Grade& grade);
  Queue::Waiter WaiterInto(const Context& context, const Caller& caller, Results& results);
  absl::StatusOr<ipc::CallResult> RunUnqueued(const Context& context, const Caller& caller,
                                              const Task& task, ipc::Call call);

  absl::StatusOr<v1::Grade> Grade(const Context& context, const v1::GradeSourceRequest& request,
                                  std::function<void(const v1::Progress&)> show);
  absl::StatusOr<v1::SubmitSourcesResponse> Submit(const Context& context,
                                                   const v1::SubmitSourcesRequest& batch);
  absl::StatusOr<v1::Grade> Wait(const Context& context, int64_t id);
  absl::Status GradeMany(const Context& context, const v1::SubmitSourcesRequest& batch,
                         Results& results);
  absl::Status WaitForMany(const Context& context, const v1::SubmissionIds& request,
                           Results& results);
  absl::StatusOr<v1::CancelSubmissionsResponse> Cancel(const Context& context,
                                                       const v1::SubmissionIds& request);
  absl::StatusOr<v1::ScoreGradesResponse> Score(const Context& context,
                                                const v1::ScoreGradesRequest& request);
  absl::StatusOr<v1::Grade> CompileOnly(const Context& context,
                                        const v1::CompileSourceRequest& request);
  absl::StatusOr<v1::Grade> StoredGrade(const Context& context, int64_t id);
  absl::StatusOr<v1::ReplayTrialResponse> Replay(const Context& context,
                                                 const v1::ReplayTrialRequest& request);
  absl::StatusOr<v1::ListTasksResponse> PageOfTasks(const Context& context,
                                                    const v1::ListTasksRequest& request) const;
  absl::StatusOr<v1::ServerStatus> Report(const Context& context);
  absl::StatusOr<v1::Task> TaskWithPrompt(const Context& context, const std::string& name);

  const Catalog catalog_;
  Lazy<db::Store> store_;
  const std::unique_ptr<Executor> executor_;
  Queue queue_;
  CallLimit waiters_;
  CallLimit unqueued_;
  Authenticator authenticator_;
};

}  // namespace kernelgate

#endif  // KERNELGATE_SERVER_RPC_SERVICE_H_
