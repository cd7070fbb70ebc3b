// A whole fleet of real processes, of which each kind is killed.

#include "absl/strings/str_split.h"
#include "google/protobuf/struct.pb.h"
#include "google/protobuf/util/json_util.h"
#include "kernelgate/v1/leaderboard.pb.h"
#include "tests/support/process.h"
#include "tests/support/queue_support.h"

namespace kernelgate {
namespace {

class FleetCrashTest : public testing::Test {
 protected:
  void SetUp() override {
    RequireService(!Nats::Program().empty(), "nats-server");
    if (IsSkipped() || HasFailure()) return;
    nats_.emplace(folder_.path());
    StartServer();
  }

  std::unique_ptr<Process> Launch(const std::string& name, const std::string& command,
                                  const char* ready) {
    auto process = std::make_unique<Process>(
        absl::StrCat("env TMPDIR='", folder_.path().string(), "' '",
                     TestInstallation().root().string(), "/bin/kernelgate' ", command,
                     " --tasks tests/data/tasks_v1 --log-format json --nats ", nats_->url()),
        folder_.path() / (name + ".log"));
    process->Await(ready);
    return process;
  }
  void StartServer() {
    server_ = Launch("server",
                     absl::StrCat("serve --lease-seconds 5 --listen '", address_, "' --db '",
                                  database_.string(), "'"),
                     "listening on ");
  }
  std::unique_ptr<Process> StartWorker(const std::string& name, const char* device = "emulator") {
    return Launch(name,
                  absl::StrCat("worker --slots 2 --device ", device, " --name ", name,
                               " --baselines '", baselines_.string(), "'"),
                  "working as ");
  }

  int64_t Number(const char* sql) const { return NumberIn(database_, sql); }
  void AwaitGrades(int64_t count) const {
    Eventually([&] { return Number("SELECT count(*) FROM grades") >= count; });
  }

  const TempDir folder_ = Must(TempDir::Create());
  const std::filesystem::path database_ = folder_.path() / "grades.db";
  const std::filesystem::path baselines_ = folder_.path() / "baselines";
  const std::string address_ = "unix:" + (folder_.path() / "socket").string();
  const QueueClient client_{address_};
  std::optional<Nats> nats_;
  std::unique_ptr<Process> server_;
};

TEST_F(FleetCrashTest, ThousandSubmissionsAreGradedOnceThoughAWorkerTheBrokerAndTheServerDie) {
  std::vector<std::unique_ptr<Process>> workers;
  for (const char* name : {"one", "two", "three"}) workers.push_back(StartWorker(name));
  // Few different sources, so that the workers seldom compile.
  const std::string path = "tests/data/tasks_v1/scale/naive.cu";
  const std::pair<std::string, v1::Verdict> kinds[] = {
      {Edited(path), v1::VERDICT_PASSED},
      {Edited(path, {{"factor * x[i]", "x[i]"}}), v1::VERDICT_WRONG_ANSWER},
      {Edited(path, {{"if (i < n)", "__trap();"}}), v1::VERDICT_RUNTIME_ERROR},
      {Edited(path, {{"128, 0", "2000, 0"}}), v1::VERDICT_LAUNCH_ERROR}};
  std::vector<v1::GradeSourceRequest> requests(1000);
  for (size_t i = 0; i < requests.size(); ++i) {
    requests[i].set_task("scale");
    requests[i].set_source(kinds[i % 4].first);
    requests[i].set_file_name(absl::StrCat("kind", i % 4, ".cu"));
    requests[i].set_fresh(true);
  }
  const std::vector<int64_t> ids = Must(client_.Submit(requests));

  AwaitGrades(100);
  workers[0]->Stop(SIGKILL);
  server_->Await("worker_died");
  workers[0] = StartWorker("one");
  AwaitGrades(Number("SELECT count(*) FROM grades") + 50);
  nats_->Kill();
  server_->Await("broker_lost");
  nats_->Start();
  AwaitGrades(Number("SELECT count(*) FROM grades") + 50);
  const std::string log = server_->Output();
  server_->Stop(SIGKILL);
  const int64_t before = Number("SELECT count(*) FROM grades");
  EXPECT_LT(before, 1000);
  StartServer();
  for (int64_t count = before; count < 1000; count += 50) AwaitGrades(count);

  std::set<std::string> names;
  const std::vector<v1::BatchResult> results = Must(client_.WaitAll(ids));
  EXPECT_EQ(results.size(), 1000);
  for (const v1::BatchResult& result : results) {
    EXPECT_TRUE(Got(result.grade(), kinds[result.index() % 4].second))
        << result.failure().message();
    names.insert(result.grade().worker());
  }
  EXPECT_EQ(names, (std::set<std::string>{"one", "two", "three"}));
  EXPECT_EQ(Number("SELECT count(*) FROM submissions WHERE error IS NULL"), 1000);
  EXPECT_EQ(Number("SELECT count(*) FROM grades"), 1000);
  EXPECT_EQ(Number("SELECT count(*) FROM pending"), 0);
  EXPECT_EQ(workers[1]->Stop(SIGTERM), 0);
  EXPECT_EQ(server_->Stop(SIGTERM), 0);

  // The two servers' logs are JSON, and tell of no submission twice.
  std::set<double> logged;
  const std::string logs = log.substr(0, log.rfind('\n') + 1) + server_->Output();
  for (const absl::string_view line : absl::StrSplit(logs, '\n', absl::SkipEmpty())) {
    if (absl::StartsWith(line, "listening on")) continue;
    google::protobuf::Struct event;
    ASSERT_TRUE(google::protobuf::util::JsonStringToMessage(std::string(line), &event).ok())
        << line;
    if (event.fields().at("event").string_value() != "graded") continue;
    EXPECT_TRUE(logged.insert(event.fields().at("id").number_value()).second) << line;
  }
  EXPECT_GE(std::ssize(logged), 1000 - before);
}

TEST_F(FleetCrashTest, GradesThroughACompileWorkerAndWithoutItOnceItDies) {
  const auto card = StartWorker("card");
  const auto cores = Launch("cores", "worker --compile-only --name cores", "working as ");
  const std::string path = "tests/data/tasks_v1/scale/naive.cu";
  const auto request_for = [](const std::string& source) {
    v1::GradeSourceRequest request;
    request.set_task("scale");
    request.set_source(source);
    request.set_fresh(true);
    return request;
  };
  // The card's worker takes what a compile worker is too slow to claim.
  const auto grade = [&](const std::string& source) {
    v1::Grade made;
    Eventually([&] {
      made = Must(client_.Grade(request_for(source)));
      return made.compile_worker() == "cores";
    });
    return made;
  };
  const v1::Grade right = grade(Edited(path));
  EXPECT_TRUE(Got(right, v1::VERDICT_PASSED));
  EXPECT_EQ(right.worker(), "card");
  EXPECT_EQ(right.environment().compile_route(), "nvrtc");
  EXPECT_TRUE(Got(grade(Edited(path, {{"factor * x[i]", "x[i]"}})), v1::VERDICT_WRONG_ANSWER));
  const v1::Grade refused = grade(Edited(path, {{"128, 0", "2000, 0"}}));
  EXPECT_TRUE(Got(refused, v1::VERDICT_LAUNCH_ERROR));
  EXPECT_EQ(refused.worker(), "cores");
  const std::string& gpu = right.environment().device();
  EXPECT_EQ(refused.environment().device(), gpu);
  Eventually([&] {
    const v1::ServerStatus status = Must(client_.Call(&QueueClient::Stub::GetStatus, {}));
    return status.gpu_seconds().at(gpu) > right.phases().device();
  });

  v1::LaunchRequest launch;
  launch.set_task("scale");
  launch.set_source(Edited(path, {{"factor * x[i]", "x[i]"}}));
  const v1::LaunchReport report = Must(client_.Call(&QueueClient::Stub::ProfileSource, launch));
  EXPECT_EQ(report.wrong_outputs_size(), 1);
  EXPECT_EQ(report.profiles_size(), 1);

  cores->Stop(SIGKILL);
  const v1::Grade after = Must(client_.Grade(request_for(Edited(path))));
  EXPECT_TRUE(Got(after, v1::VERDICT_PASSED));
  EXPECT_EQ(after.compile_worker(), "");
  // A worker's log spells a verdict as the server's does.
  EXPECT_THAT(card->Output(), testing::HasSubstr("wrong_answer"));
}

TEST_F(FleetCrashTest, WorkerOnAgpuGradesThroughTheBrokerAndKeepsItsBaselines) {
  RequireGpu();
  if (IsSkipped()) return;
  const auto worker = StartWorker("gpu", "cuda");
  v1::GradeSourceRequest request = HistogramRequest(Edited("tasks/histogram/fast.cu"));
  request.set_baseline("naive");
  const v1::Grade grade = Must(client_.Grade(request));
  EXPECT_TRUE(Got(grade, v1::VERDICT_PASSED));
  EXPECT_EQ(grade.worker(), "gpu");
  EXPECT_GT(grade.timing().speedup(), 5);
  EXPECT_FALSE(std::filesystem::is_empty(baselines_));
  EXPECT_EQ(Number("SELECT count(*) FROM baselines"), 0);
  Eventually([&] { return Number("SELECT state FROM entries") == v1::Entry::STATE_CONFIRMED; });
  const v1::Grade second = Must(client_.Get(Number("SELECT confirmation FROM entries")));
  EXPECT_TRUE(second.coverage().thorough());
  EXPECT_EQ(second.environment().compile_route(), "nvcc");
}

}  // namespace

}  // namespace kernelgate
