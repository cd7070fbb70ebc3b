// Batches, reuse, cancelling and fair shares.

#include <map>

#include "base/text.h"
#include "scheduler/fair_share.h"
#include "server/queue/demand.h"
#include "tests/support/scripted_service.h"

namespace kernelgate {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

class BatchTest : public QueueTest {
 protected:
  static v1::GradeSourceRequest Urgent(const std::string& source, v1::Priority priority) {
    v1::GradeSourceRequest request = HistogramRequest(source);
    request.set_priority(priority);
    return request;
  }
};

TEST_F(BatchTest, ResultsComeAsTheyFinish) {
  const auto served = Serve();
  const auto stub = served->As("").Connect();
  grpc::ClientContext context;
  const auto reader =
      stub->GradeBatch(&context, BatchOf({HistogramRequest("hold"), HistogramRequest("a"),
                                          HistogramRequest("fail"), HistogramRequest("a")}));
  std::map<int, v1::BatchResult> results;
  for (v1::BatchResult result; results.size() < 3 && reader->Read(&result);) {
    results[result.index()] = result;
  }
  EXPECT_FALSE(results.contains(0));
  EXPECT_FALSE(results[1].grade().reused());
  EXPECT_TRUE(results[3].grade().reused());
  EXPECT_EQ(results[3].id(), results[1].id());
  EXPECT_EQ(results[2].failure().code(), grpc::FAILED_PRECONDITION);

  script_.released = true;
  v1::BatchResult last;
  ASSERT_TRUE(reader->Read(&last));
  EXPECT_EQ(last.index(), 0);
  EXPECT_FALSE(reader->Read(&last));
  EXPECT_TRUE(reader->Finish().ok());
  EXPECT_EQ(script_.started, 3);
  EXPECT_EQ(Must(served->As("").WaitAll({3, 1, 1})).size(), 3U);
  EXPECT_TRUE(Refused(served->As("").WaitAll({1, 9}), Code::kNotFound));
  EXPECT_TRUE(Refused(served->As("").WaitAll(std::vector<int64_t>(10'001, 1)),
                      Code::kInvalidArgument, "limit of 10,000 ids"));
}

TEST_F(BatchTest, ThousandSourcesOfTenKilobytesEachGetOneResult) {
  std::vector<v1::GradeSourceRequest> requests;
  requests.reserve(1000);
  for (int i = 0; i < 1000; ++i) {
    requests.push_back(HistogramRequest(absl::StrCat(i, std::string(10'240, ';'))));
  }
  std::set<int> places;
  for (const v1::BatchResult& result : Must(Serve()->As("").GradeBatch(requests))) {
    EXPECT_TRUE(places.insert(result.index()).second);
    EXPECT_EQ(result.grade().source_sha256(), Sha256(requests.at(result.index()).source()));
  }
  EXPECT_EQ(places.size(), 1000U);
}

TEST_F(BatchTest, OnlyTheSameOwnersSameRequestIsReused) {
  const auto served = Serve();
  const QueueClient ann = served->As("ann");
  const v1::GradeSourceRequest request = HistogramRequest("a");
  EXPECT_FALSE(Must(ann.Grade(request)).reused());
  const v1::Grade again = Must(ann.Grade(Urgent("a", v1::PRIORITY_HIGH)));
  EXPECT_TRUE(again.reused());
  EXPECT_EQ(again.id(), 1);
  EXPECT_EQ(script_.started, 1);

  EXPECT_FALSE(Must(served->As("bob").Grade(request)).reused());
  std::vector<v1::GradeSourceRequest> others(7, request);
  others[0].set_source("b");
  others[1].set_baseline("naive");
  others[2].set_route("nvcc");
  others[3].set_thorough(true);
  others[4].set_file_name("other.cu");
  others[5].set_reward("tiers");
  others[6].set_fresh(true);
  for (const auto& other : others) EXPECT_FALSE(Must(ann.Grade(other)).reused());
  EXPECT_THAT(Must(ann.Get(8)).message(), testing::EndsWith("pytorch-eager+pytorch-compile"));
  EXPECT_EQ(Must(ann.Grade(request)).id(), 9);

  for (int i = 0; i < 2; ++i) EXPECT_FALSE(ann.Grade(HistogramRequest("fail")).ok());
  EXPECT_EQ(script_.started, 11);
}

TEST_F(BatchTest, StoredGradeServesOnlyTheSameDeviceToolsAndTaskVersion) {
  const auto reused = [this](v1::DeviceKind kind) {
    return Must(Serve(kind)->As("").Grade(HistogramRequest("a"))).reused();
  };
  EXPECT_FALSE(reused(v1::DEVICE_KIND_CUDA));
  EXPECT_TRUE(reused(v1::DEVICE_KIND_CUDA));
  EXPECT_FALSE(reused(v1::DEVICE_KIND_EMULATOR));
  options_.tools = [](const v1::Environment&) { return "a newer compiler"; };
  EXPECT_FALSE(reused(v1::DEVICE_KIND_CUDA));
  EXPECT_TRUE(reused(v1::DEVICE_KIND_CUDA));
  ASSERT_OK(
      Must(db::Connection::Open(database_)).RunScript("UPDATE grades SET task_version = 'x'"));
  EXPECT_FALSE(reused(v1::DEVICE_KIND_CUDA));
}

TEST_F(BatchTest, RequestIdThatJoinedKeepsItsSubmission) {
  const auto served = Serve();
  const QueueClient client = served->As("");
  Must(client.Grade(HistogramRequest("a")));
  EXPECT_EQ(Must(client.Grade(HistogramRequest("a", "late"))).id(), 1);
  EXPECT_EQ(Must(client.Grade(Fresh("a"))).id(), 2);
  EXPECT_EQ(Must(client.Grade(HistogramRequest("a", "late"))).id(), 1);
  EXPECT_TRUE(
      Refused(client.Grade(HistogramRequest("b", "late")), Code::kInvalidArgument, "in use"));
}

TEST_F(BatchTest, DeadlineCancelsWhatNoOtherRequestWants) {
  const auto served = Serve();
  const QueueClient client = served->As("");
  Must(client.Submit({HistogramRequest("hold claimed")}));
  EXPECT_TRUE(Refused(client.GradeBatch({HistogramRequest("hold claimed"), HistogramRequest("hold"),
                                         HistogramRequest("queued")},
                                        absl::Seconds(2)),
                      Code::kDeadlineExceeded));
  Eventually([&] { return Number("SELECT count(*) FROM pending") == 1; });
  for (const int id : {2, 3}) EXPECT_TRUE(Refused(client.Wait(id), Code::kCancelled));
  script_.released = true;
  EXPECT_OK(client.Wait(1).status());
}

TEST_F(BatchTest, SubmissionIsCancelledOnceEveryRequestAndCallHasGone) {
  const auto served = Serve();
  const QueueClient client = served->As("");
  const v1::GradeSourceRequest request = HistogramRequest("hold");
  EXPECT_THAT(Must(client.Submit({request, request})), ElementsAre(1, 1));
  EXPECT_THAT(client.Cancel({1}), IsEmpty());

  const auto stub = client.Connect();
  grpc::ClientContext context;
  const auto reader = stub->GradeSourceWithProgress(&context, request);
  v1::GradeUpdate update;
  ASSERT_TRUE(reader->Read(&update));
  EXPECT_THAT(client.Cancel({1}), IsEmpty());
  EXPECT_EQ(Number("SELECT count(*) FROM pending"), 1);
  context.TryCancel();
  Eventually([&] { return script_.running == 0; });
  EXPECT_TRUE(Refused(client.Wait(1), Code::kCancelled));

  EXPECT_THAT(Must(client.Submit({request})), ElementsAre(2));
  EXPECT_THAT(client.Cancel({1, 2}), ElementsAre(2));
  EXPECT_EQ(Number("SELECT count(*) FROM claims"), 0);
}

TEST_F(BatchTest, TimeLimitEndsOnlyItsOwnClaim) {
  const auto served = Serve();
  const QueueClient client = served->As("");
  std::vector<v1::GradeSourceRequest> requests = {
      HistogramRequest("hold 1"), HistogramRequest("hold 2"), HistogramRequest("hold 2")};
  requests[0].mutable_time_limit();
  EXPECT_TRUE(Refused(client.Submit(requests), Code::kInvalidArgument, "above zero"));
  for (const int i : {0, 1}) requests[i].mutable_time_limit()->set_nanos(1'000'000);
  EXPECT_THAT(Must(client.Submit(requests)), ElementsAre(1, 2, 2));
  Eventually([&] { return Number("SELECT count(*) FROM pending") == 1; });
  EXPECT_TRUE(Refused(client.Wait(1), Code::kDeadlineExceeded, "its time limit passed"));
  script_.released = true;
  EXPECT_OK(client.Wait(2).status());
}

TEST_F(BatchTest, BurstStarvesNobodyAndPriorityOrdersAnOwnersOwn) {
  script_.slots = 1;
  const auto served = Serve();
  Hold(served->As("trainer"));
  Must(served->As("trainer").Submit({HistogramRequest("t1"), HistogramRequest("t2"),
                                     HistogramRequest("t3"), Urgent("low", v1::PRIORITY_LOW),
                                     HistogramRequest("t4"), Urgent("t4", v1::PRIORITY_HIGH)}));
  Must(served->As("ci").Submit({HistogramRequest("c1"), HistogramRequest("c2")}));
  script_.released = true;
  Eventually([&] { return Number("SELECT count(*) FROM pending") == 0; });
  const absl::MutexLock lock(&script_.mutex);
  EXPECT_THAT(script_.sources, ElementsAre("hold", "c1", "t4", "c2", "t1", "t2", "t3", "low"));
}

TEST_F(BatchTest, OwnerWhoHoldsEverySlotKeepsNoOtherWaiting) {
  const auto served = Serve();
  Must(served->As("trainer").Submit(std::vector(10, Fresh("hold"))));
  Eventually([&] { return script_.running == 2; });
  for (int i = 0; i < 3; ++i) EXPECT_OK(served->As("ci").Grade(Fresh("a")).status());
  EXPECT_EQ(script_.started, 5);
}

TEST_F(BatchTest, FullQueueSaysWhenToRetryAndStillHasRoomForOthers) {
  options_.max_queue = 100;
  const auto served = Serve();
  const QueueClient trainer = served->As("trainer");
  Must(trainer.Submit(std::vector(100, Fresh("hold"))));
  grpc::ClientContext context;
  context.AddMetadata("who", "trainer");
  v1::Grade grade;
  const grpc::Status status = trainer.Connect()->GradeSource(&context, Fresh("a"), &grade);
  EXPECT_EQ(status.error_code(), grpc::RESOURCE_EXHAUSTED);
  EXPECT_THAT(status.error_message(), testing::HasSubstr("try again in 0.5 s"));
  const auto trailer = context.GetServerTrailingMetadata().find("grpc-retry-pushback-ms");
  ASSERT_NE(trailer, context.GetServerTrailingMetadata().end());
  EXPECT_EQ(trailer->second, "500");

  EXPECT_THAT(Must(trainer.Submit({HistogramRequest("hold")})), ElementsAre(100));
  EXPECT_OK(served->As("ci").Submit({Fresh("hold")}).status());
  EXPECT_TRUE(Refused(served->As("ci").Submit({Fresh("a")}), Code::kResourceExhausted));
}

TEST_F(BatchTest, CompletionWithoutCodeIsAVerdictThatNeedsNoJudge) {
  const auto served = Serve();
  std::vector<v1::GradeSourceRequest> requests;
  for (const std::string& text :
       {std::string(), std::string("I cannot."), std::string("```\na\0b\n```", 11),
        "```\n" + std::string(2 << 20, ';') + "\n```"}) {
    requests.push_back(HistogramRequest(text));
    requests.back().set_completion(true);
  }
  const std::vector<std::string> causes = {"no CUDA", "no CUDA", "binary", "limit of 1 MiB"};
  for (const v1::BatchResult& result : Must(served->As("").GradeBatch(requests))) {
    EXPECT_TRUE(Got(result.grade(), v1::VERDICT_COMPILE_ERROR, causes[result.index()]));
    EXPECT_THAT(result.grade().feedback(), testing::HasSubstr(causes[result.index()]));
  }
  EXPECT_EQ(script_.started, 0);
}

TEST(DemandTest, CallThatOnlyWaitsCancelsNothingUnlessItWasGivenUp) {
  Demand::Ids cancelled;
  Demand demand([&](const Demand::Ids& ids, const absl::Status&) {
    cancelled.insert(cancelled.end(), ids.begin(), ids.end());
    return ids;
  });
  for (int call = 0; call < 2; ++call) ASSERT_OK(demand.Enter([] { return Demand::Ids{1, 2}; }));
  EXPECT_THAT(Must(demand.GiveUp({2, 3}, absl::CancelledError(""))), ElementsAre(3));
  demand.Leave({1, 2});
  EXPECT_THAT(cancelled, ElementsAre(3));
  demand.Leave({1, 2});
  EXPECT_THAT(cancelled, ElementsAre(3, 2));
}

}  // namespace
}  // namespace kernelgate
