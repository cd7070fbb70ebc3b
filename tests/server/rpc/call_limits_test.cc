// What a gRPC call can cost before its token is checked, and what one token can hold.

#include <deque>
#include <future>

#include "grpc/reflection/v1alpha/reflection.pb.h"
#include "kernelgate/v1/admin.pb.h"
#include "server/rpc/call_limit.h"
#include "tests/support/scripted_service.h"
#include "tests/support/served.h"
#include "tests/support/sockets.h"

namespace kernelgate {
namespace {

class CallLimitsTest : public ServedTest {
 protected:
  using Code = absl::StatusCode;

  static constexpr char kExport[] = "/kernelgate.v1.AdminService/Export";
  static constexpr char kReflection[] =
      "/grpc.reflection.v1alpha.ServerReflection/ServerReflectionInfo";

  void Connect() {
    Serve();
    channel_ = OwnChannel(server_->address());
  }

  static std::string Grader(const std::string& name) {
    return "/kernelgate.v1.GraderService/" + name;
  }

  absl::StatusOr<bool> Call(const std::string& name, const std::string& request,
                            const std::string& token = "") {
    return ManualCall(channel_, Grader(name), token).Send(request).Finish();
  }

  static std::string ExportOfSources() {
    v1::ExportRequest request;
    request.set_sources(true);
    return request.SerializeAsString();
  }

  std::shared_ptr<grpc::Channel> channel_;
};

TEST_F(CallLimitsTest, ACallWithoutATokenIsRefusedBeforeItsRequestComes) {
  MakeToken("ada", {"submit"});
  Connect();
  for (const std::string& method : {Grader("SubmitSources"),
                                    Grader("GradeBatch"),
                                    {kExport},
                                    {"/kernelgate.v1.LeaderboardService/GetBoard"}}) {
    EXPECT_TRUE(Refused(ManualCall(channel_, method).Finish(), Code::kUnauthenticated)) << method;
  }
  EXPECT_TRUE(
      Refused(Call("SubmitSources", Repeated({'\n', 0}, 7'000'000)), Code::kUnauthenticated));
}

TEST_F(CallLimitsTest, TinyFieldsAreCountedBeforeTheyAreParsed) {
  Connect();
  v1::SubmissionIds ids;
  ids.mutable_ids()->Resize(200'000, 1);
  v1::ScoreGradesRequest groups;
  for (int i = 0; i < 200'000; ++i) groups.add_groups();
  const std::string unknown = Repeated({'\xfa', '\x7f', 0}, 200'000);
  v1::SubmitSourcesRequest nested;
  nested.add_sources()->mutable_base()->ParseFromString(unknown);
  const std::pair<const char*, std::string> requests[] = {
      {"SubmitSources", Repeated({'\n', 0}, 7'000'000)},
      {"GradeBatch", nested.SerializeAsString()},
      {"WaitGrades", ids.SerializeAsString()},
      {"ScoreGrades", groups.SerializeAsString()},
      {"ListTasks", unknown}};
  for (const auto& [name, request] : requests) {
    EXPECT_TRUE(Refused(Call(name, request), Code::kInvalidArgument, "limit of 100,000")) << name;
  }
  // A field that is cut short, a group, and a name that is not UTF-8.
  for (const char* broken : {"\n\x05x", "\x7b\x7c", "\n\x01\xff"}) {
    EXPECT_TRUE(Refused(Call("GetTask", broken), Code::kInvalidArgument, "not a valid"));
  }
  EXPECT_OK(Call("ListTasks", unknown.substr(0, 300'000)).status());
  EXPECT_TRUE(Refused(Call("GetTask", std::string(17 << 20, 'a')), Code::kResourceExhausted));
}

TEST_F(CallLimitsTest, RequestsThatAreStillArrivingCostOnlyTheirSender) {
  const std::string token = MakeToken("ada", {"submit"});
  Connect();
  ManualCall begun(channel_, Grader("ListRewards"), token);
  // An HTTP/2 frame of an unknown type, which gRPC skips. It stands for a request without an end.
  const std::string frame = std::string{0, 0x40, 0, 0x7f, 0, 0, 0, 0, 0} + std::string(1 << 14, 0);
  const std::string megabyte = Repeated(frame, 64);
  const RawSocket stranger(server_->address());
  stranger.Send("PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n" + std::string{0, 0, 0, 4, 0, 0, 0, 0, 0});
  for (int sent = 0; sent < 60; ++sent) ASSERT_TRUE(stranger.Send(megabyte));
  for (int sent = 0; sent < 5; ++sent) stranger.Send(megabyte);
  Eventually([&] { return stranger.IsClosed(); });
  EXPECT_OK(begun.Send("").Finish().status());
}

TEST_F(CallLimitsTest, RequestsThatHaveArrivedCountNoLonger) {
  options_.allow_anonymous_read = true;
  MakeToken("ada", {"submit"});
  Connect();
  ManualCall begun(channel_, Grader("ListRewards"));
  v1::GradeSourceRequest large;
  large.set_source(std::string(15 << 20, 'a'));
  for (int i = 0; i < 5; ++i) ASSERT_OK(Call("ListRewards", large.SerializeAsString()).status());
  absl::SleepFor(absl::Milliseconds(300));
  EXPECT_OK(begun.Send("").Finish().status());
}

TEST_F(CallLimitsTest, NothingIsInflated) {
  Connect();
  for (const auto algorithm : {GRPC_COMPRESS_GZIP, GRPC_COMPRESS_DEFLATE}) {
    ManualCall call(channel_, "/grpc.health.v1.Health/Check", "", algorithm);
    EXPECT_TRUE(Refused(call.Send(std::string(1 << 20, 0)).Finish(), Code::kUnimplemented));
  }
}

TEST_F(CallLimitsTest, ReflectionNeedsNoTokenAndHasLimits) {
  MakeToken("ada", {"submit"});
  Connect();
  EXPECT_TRUE(Refused(ManualCall(channel_, kReflection).Send(Repeated({'z', 0}, 3000)).Finish(),
                      Code::kInvalidArgument, "limit of 4 KiB"));
  grpc::reflection::v1alpha::ServerReflectionRequest request;
  request.set_file_containing_symbol("kernelgate.v1.GraderService.GradeSource");
  grpc::reflection::v1alpha::ServerReflectionResponse response;
  std::deque<ManualCall> open;
  for (int i = 0; i < kMaxReflectionCalls / 2; ++i) {
    ManualCall& call = open.emplace_back(channel_, kReflection);
    ASSERT_TRUE(response.ParseFromString(call.Send(request.SerializeAsString()).Read()));
  }
  EXPECT_THAT(response.file_descriptor_response().file_descriptor_proto(),
              testing::IsSupersetOf(
                  {testing::HasSubstr("SubmitSourcesRequest"), testing::HasSubstr("nanos")}));
  request.set_file_by_filename("none.proto");
  ASSERT_TRUE(response.ParseFromString(open[0].Send(request.SerializeAsString()).Read()));
  EXPECT_EQ(response.error_response().error_code(), grpc::NOT_FOUND);
  EXPECT_TRUE(Refused(ManualCall(channel_, kReflection).Finish(), Code::kResourceExhausted));
}

TEST_F(CallLimitsTest, UnreadExportsLeaveRoomForAnotherToken) {
  const std::string first = MakeToken("ada", {"read"});
  const std::string second = MakeToken("ada", {"read"});
  AddSubmission("ada", std::string(1 << 20, 'a'));
  Connect();
  std::deque<ManualCall> unread;
  for (int i = 0; i < kMaxExports / 2; ++i) {
    ASSERT_NE(unread.emplace_back(channel_, kExport, first).Send(ExportOfSources()).Read(), "");
  }
  EXPECT_TRUE(Refused(ManualCall(channel_, kExport, first).Send("").Finish(),
                      Code::kResourceExhausted, "its share, 16, of the server's limit of 32"));
  EXPECT_OK(ManualCall(channel_, kExport, second).Send("").Finish().status());
}

TEST_F(CallLimitsTest, RevokingATokenEndsItsCallsAndNoOthers) {
  const std::string lost = MakeToken("ada", {"read"});
  const std::string kept = MakeToken("ada", {"read"});
  AddGrade(InventedGrade(AddSubmission("ada", std::string(1 << 20, 'a'))));
  v1::SubmissionIds ids;
  ids.add_ids(AddSubmission("ada", "never graded"));
  const int64_t graded = AddSubmission("ada", "b");
  AddGrade(InventedGrade(graded));
  ids.add_ids(graded);
  Connect();

  ManualCall silent(channel_, Grader("ListTasks"), lost);
  ManualCall waiting(channel_, Grader("WaitGrades"), lost);
  ManualCall unread(channel_, kExport, lost);
  ManualCall other(channel_, kExport, kept);
  ASSERT_NE(waiting.Send(ids.SerializeAsString()).Read(), "");
  ASSERT_NE(unread.Send(ExportOfSources()).Read(), "");
  ASSERT_NE(other.Send(ExportOfSources()).Read(), "");
  ASSERT_TRUE(Exits(0, "$K token revoke 1 --db a.db"));
  EXPECT_TRUE(Refused(waiting.Finish(), Code::kUnauthenticated, "revoked"));
  EXPECT_TRUE(Refused(silent.Finish(), Code::kCancelled));
  // No call is let in while the server cancels the revoked ones, so after this it has cancelled
  // all. To read the stream any sooner could let it finish.
  EXPECT_OK(Call("ListRewards", "", kept).status());
  EXPECT_TRUE(Refused(unread.Finish(), Code::kCancelled));
  EXPECT_OK(other.Finish().status());
  EXPECT_EQ(Count("SELECT count(*) FROM pending"), 1);
}

TEST_F(QueueTest, OneCallerCannotTakeAllWaitingPlaces) {
  options_.max_waiters = 4;
  const auto served = Serve();
  const int64_t id = Hold(served->As("ann"));
  std::atomic<int> refused = 0;
  std::vector<std::future<void>> waits(4);
  for (std::future<void>& wait : waits) {
    wait = std::async(std::launch::async, [&] {
      refused += absl::IsResourceExhausted(served->As("reader").Wait(id).status());
    });
  }
  Eventually([&] { return refused == 2; });
  EXPECT_TRUE(Refused(served->As("ann").Wait(id, absl::Milliseconds(200)),
                      absl::StatusCode::kDeadlineExceeded));
  script_.released = true;
}

TEST(CallLimitTest, HoldersThatKeepCallingComeToEqualShares) {
  CallLimit limit(90, "calls");
  std::map<std::string, std::deque<CallLimit::Pass>> passes;
  const auto fill = [&](const std::string& holder) {
    while (true) {
      absl::StatusOr<CallLimit::Pass> pass = limit.Enter(holder);
      if (!pass.ok()) return std::ssize(passes[holder]);
      passes[holder].push_back(*std::move(pass));
    }
  };
  EXPECT_EQ(fill("ann"), 45);
  EXPECT_EQ(fill("bob"), 23);
  for (int ended = 0; ended < 45; ++ended) {
    passes["ann"].pop_front();
    fill("ann");
    fill("bob");
  }
  EXPECT_NEAR(fill("ann"), 30, 1);
  EXPECT_NEAR(fill("bob"), 30, 1);
  passes.clear();
  EXPECT_EQ(fill(""), 90);
}

}  // namespace
}  // namespace kernelgate
