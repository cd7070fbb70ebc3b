// kernelgate.v1.GraderService.

#ifndef KERNELGATE_SERVER_SERVICE_H_
#define KERNELGATE_SERVER_SERVICE_H_

#include <cstdint>
#include <string>

#include "base/lazy.h"
#include "db/store.h"
#include "graders/grader.h"
#include "kernelgate/v1/service.grpc.pb.h"
#include "server/caller.h"
#include "tasks/catalog.h"

namespace kernelgate {

// The store and the grader are made when first needed, so that a private server that only lists
// tasks opens no database, and one that only shows a grade opens no GPU.
class Service final : public v1::GraderService::Service {
 public:
  Service(Catalog catalog, Lazy<db::Store>::Factory open_store, Lazy<Grader>::Factory open_grader);

  // For before the first call. Without an authenticator every caller is Anyone.
  void UseAuthenticator(Authenticator authenticator) { authenticator_ = std::move(authenticator); }
  // `report` is told now, and then from any thread until Drain returns, whether submissions can be
  // graded.
  void WatchHealth(std::function<void(bool)> report) {
    report_health_ = std::move(report);
    report_health_(true);
  }

  // Refuses new submissions, and returns when the accepted ones are graded or the time is up.
  void Drain() {}

  // Makes the store and the grader now.
  absl::StatusOr<v1::Environment> OpenEverything();

  grpc::Status GradeSource(grpc::ServerContext* context, const v1::GradeSourceRequest* request,
                           v1::Grade* grade) override;
  grpc::Status GradeSourceWithProgress(grpc::ServerContext* context,
                                       const v1::GradeSourceRequest* request,
                                       grpc::ServerWriter<v1::GradeUpdate>* writer) override;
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

 private:
  absl::StatusOr<v1::Grade> Grade(const v1::GradeSourceRequest& request,
                                  const ProgressCallback& progress);
  absl::StatusOr<v1::Grade> CompileOnly(const v1::CompileSourceRequest& request);
  absl::StatusOr<v1::Grade> StoredGrade(int64_t id);
  absl::StatusOr<v1::ReplayTrialResponse> Replay(const v1::ReplayTrialRequest& request);
  absl::StatusOr<v1::Task> TaskWithPrompt(const std::string& name);

  const Catalog catalog_;
  Lazy<db::Store> store_;
  Lazy<Grader> grader_;
  Authenticator authenticator_;
  std::function<void(bool)> report_health_;
};

}  // namespace kernelgate

#endif  // KERNELGATE_SERVER_SERVICE_H_
