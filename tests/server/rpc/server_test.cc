// A real server on a loopback port of its own.

#include "server/server.h"

#include <grpcpp/generic/generic_stub.h>
#include <grpcpp/grpcpp.h>

#include "db/sqlite/connection.h"
#include "kernelgate/v1/service.grpc.pb.h"
#include "tests/support/support.h"

namespace kernelgate {
namespace {

using testing::HasSubstr;
using Stub = v1::GraderService::Stub;

class ServerTest : public OnDevice {
 protected:
  void SetUp() override {
    OnDevice::SetUp();
    if (!IsSkipped() && !HasFatalFailure()) Restart();
  }

  void Restart() {
    server_.reset();
    server_ = Must(Server::Start(options_));
    channel_ = grpc::CreateChannel(server_->address(), grpc::InsecureChannelCredentials());
  }

  template <typename Request, typename Response>
  absl::StatusOr<Response> Call(grpc::Status (Stub::*method)(grpc::ClientContext*, const Request&,
                                                             Response*),
                                const std::type_identity_t<Request>& request) {
    grpc::ClientContext context;
    Response response;
    const grpc::Status status = (Stub(channel_).*method)(&context, request, &response);
    if (status.ok()) return response;
    return absl::Status(static_cast<absl::StatusCode>(status.error_code()), status.error_message());
  }

  static v1::GradeSourceRequest Request(const std::string& task, const std::string& source) {
    v1::GradeSourceRequest request;
    request.set_task(task);
    request.set_source(source);
    return request;
  }

  // For the standard services, whose generated headers gRPC does not install.
  std::string RawCall(const std::string& method, const std::string& request) {
    grpc::Slice slice(request);
    grpc::ByteBuffer response;
    grpc::ClientContext context;
    std::promise<void> done;
    const grpc::ByteBuffer bytes(&slice, 1);
    grpc::GenericStub stub(channel_);
    stub.UnaryCall(&context, method, {}, &bytes, &response,
                   [&done](const grpc::Status&) { done.set_value(); });
    done.get_future().wait();
    EXPECT_TRUE(response.DumpToSingleSlice(&slice).ok());
    return {slice.begin(), slice.end()};
  }

  const TempDir folder_ = Must(TempDir::Create());
  const ServerOptions options_ = {"127.0.0.1:0", folder_.path() / "grades.db", GetParam()};
  std::unique_ptr<Server> server_;
  std::shared_ptr<grpc::Channel> channel_;
};
ON_EACH_DEVICE(ServerTest);

TEST_P(ServerTest, GradesAreStoredAndReplayedAfterARestart) {
  const v1::Grade grade =
      Must(Call(&Stub::GradeSource, Request("rmsnorm", Edited("tasks/rmsnorm/fast.cu"))));
  ASSERT_TRUE(Got(grade, v1::VERDICT_PASSED));
  EXPECT_EQ(grade.task_version(), TestTask("rmsnorm").version);
  EXPECT_EQ(grade.environment().protocol_version(), kProtocolVersion);
  EXPECT_EQ(grade.environment().device() == "emulator, small shapes only", !on_gpu());
  Restart();

  v1::GetGradeRequest get;
  get.set_id(grade.id());
  EXPECT_EQ(Must(Call(&Stub::GetGrade, get)).DebugString(), grade.DebugString());
  v1::ReplayTrialRequest replay;
  replay.set_grade_id(grade.id());
  replay.set_seed(grade.trials(2).seed());
  const v1::Trial replayed = Must(Call(&Stub::ReplayTrial, replay)).replayed();
  EXPECT_EQ(replayed.number(), 3);
  EXPECT_EQ(replayed.rms_error(), grade.trials(2).rms_error());
  replay.set_trial_number(9999);
  EXPECT_TRUE(absl::IsNotFound(Call(&Stub::ReplayTrial, replay).status()));

  v1::Grade old = grade;
  old.clear_trials();
  old.set_task_version("older");
  ASSERT_OK(Must(db::Connection::Open(options_.database))
                .Run("UPDATE grades SET grade = ?", {db::Blob{old.SerializeAsString()}}));
  replay.clear_which();
  EXPECT_THAT(std::string(Call(&Stub::ReplayTrial, replay).status().message()),
              HasSubstr("version older"));
}

TEST_P(ServerTest, ConcurrentCallersEachGetTheirOwnVerdict) {
  const std::pair<v1::GradeSourceRequest, v1::Verdict> kinds[] = {
      {Request("histogram", Edited("tasks/histogram/fast.cu")), v1::VERDICT_PASSED},
      {Request("softmax", Edited("examples/softmax_zeros.cu")), v1::VERDICT_WRONG_ANSWER},
      {Request("histogram", Edited("tests/kernels/histogram.cu", {{"// KERNEL", "__trap();"}})),
       v1::VERDICT_RUNTIME_ERROR},
      {Request("gemm", "not CUDA"), v1::VERDICT_COMPILE_ERROR}};
  std::vector<std::future<v1::Grade>> grades(12);
  for (size_t i = 0; i < grades.size(); ++i) {
    grades[i] = std::async(std::launch::async, [&, i] {
      v1::GradeSourceRequest request = kinds[i % 4].first;
      request.set_fresh(true);
      return Must(Call(&Stub::GradeSource, request));
    });
  }
  std::set<int64_t> ids;
  for (size_t i = 0; i < grades.size(); ++i) {
    const v1::Grade grade = grades[i].get();
    EXPECT_TRUE(Got(grade, kinds[i % 4].second));
    EXPECT_TRUE(ids.insert(grade.id()).second);
  }
}

TEST_P(ServerTest, ProgressComesBeforeTheGrade) {
  grpc::ClientContext context;
  Stub stub(channel_);
  const auto reader = stub.GradeSourceWithProgress(
      &context, Request("histogram", Edited("tasks/histogram/fast.cu")));
  std::vector<v1::GradeUpdate> updates(1);
  while (reader->Read(&updates.back())) updates.emplace_back();
  updates.pop_back();
  ASSERT_TRUE(reader->Finish().ok());
  ASSERT_GE(updates.size(), 2U);
  EXPECT_TRUE(updates.front().has_progress());
  EXPECT_TRUE(Got(updates.back().grade(), v1::VERDICT_PASSED));
}

TEST_P(ServerTest, BadRequestsAreErrorsAndLeaveNothing) {
  const absl::Status unknown = Call(&Stub::GradeSource, Request("rms_norm", ";")).status();
  EXPECT_TRUE(absl::IsNotFound(unknown));
  EXPECT_THAT(std::string(unknown.message()), HasSubstr("did you mean rmsnorm?"));
  for (const std::string& source :
       {std::string(), std::string(9, '\0'), std::string(8 << 20, ';')}) {
    EXPECT_TRUE(
        absl::IsInvalidArgument(Call(&Stub::GradeSource, Request("rmsnorm", source)).status()));
  }
  EXPECT_EQ(Must(Must(db::Connection::Open(options_.database))
                     .QueryInteger("SELECT count(*) FROM submissions")),
            0);
}

TEST_P(ServerTest, DescribesItsTasksAndItself) {
  EXPECT_GE(Must(Call(&Stub::ListTasks, {})).tasks_size(), 6);
  v1::GetTaskRequest request;
  request.set_name("gemm");
  const v1::Task task = Must(Call(&Stub::GetTask, request));
  EXPECT_THAT(task.prompt(), HasSubstr(task.signature()));
  EXPECT_THAT(task.prompt(), HasSubstr(server_->environment().architecture()));

  const std::string name = v1::GraderService::service_full_name();
  EXPECT_EQ(RawCall("/grpc.health.v1.Health/Check",
                    std::string{'\n', static_cast<char>(name.size())} + name),
            "\x08\x01");  // SERVING
  EXPECT_THAT(
      RawCall("/grpc.reflection.v1alpha.ServerReflection/ServerReflectionInfo", "\x3a\x01*"),
      HasSubstr(name));  // list_services
  EXPECT_THAT(RawCall("/grpc.reflection.v1alpha.ServerReflection/ServerReflectionInfo",
                      "\x22\x15grpc.health.v1.Health"),
              HasSubstr("HealthCheckRequest"));  // file_containing_symbol
}

TEST_P(ServerTest, RefusesAPortThatIsTaken) {
  ServerOptions second = options_;
  second.listen = server_->address();
  EXPECT_THAT(std::string(Server::Start(second).status().message()), HasSubstr("cannot listen"));
}

}  // namespace
}  // namespace kernelgate
