// Real servers and judges, which are killed, stopped and starved.

#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include <csignal>
#include <future>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "compiler/toolchain/toolchain.h"
#include "graders/compile_stage.h"
#include "server/executors/judge_supervisor.h"
#include "tests/support/process_tree.h"
#include "tests/support/queue_support.h"

namespace kernelgate {
namespace {

class CrashTest : public testing::Test {
 protected:
  void SetUp() override {
    std::filesystem::create_directory(folder_.path() / "tmp");
    std::filesystem::create_symlink(Must(Toolchain::Find(TestInstallation())).root, toolkit_);
    Start();
  }
  void TearDown() override {
    if (server_ != 0) Stop(SIGKILL);
  }

  // A script in which $K is the program, $T the test's folder and $S the server's address.
  std::string Script(const std::string& commands) const {
    return absl::StrCat("K='", TestInstallation().root().string(), "/bin/kernelgate' T='",
                        folder_.path().string(), "'; S=\"unix:$T/socket\"; ", commands);
  }

  void Start() {
    const std::string script = Script(R"(TMPDIR="$T/tmp" KERNELGATE_CUDA_HOME="$T/cuda" \
        exec "$K" serve --listen "$S" --db "$T/grades.db" --device emulator --drain-seconds 300 >/dev/null)");
    const pid_t child = fork();
    if (child < 0) throw std::runtime_error("cannot fork");
    if (child == 0) {
      prctl(PR_SET_PDEATHSIG, SIGKILL);
      execl("/bin/sh", "sh", "-c", script.c_str(), nullptr);
      _exit(127);
    }
    server_ = child;
    Eventually([&] { return client_.Call(&QueueClient::Stub::ListTasks, {}).ok(); });
  }

  // Returns the status of waitpid.
  int Stop(int signal) {
    int status = -1;
    kill(server_, signal);
    waitpid(std::exchange(server_, 0), &status, 0);
    return status;
  }

  int Shell(const std::string& commands) {
    const int status = std::system(Script("{ " + commands + "; } >\"$T/out\" 2>&1").c_str());
    out_ = Edited(folder_.path() / "out");
    return WEXITSTATUS(status);
  }

  pid_t JudgePid() const { return ChildOf(server_, "kernelgate-judge"); }
  int64_t Number(const char* sql) const { return NumberIn(folder_.path() / "grades.db", sql); }

  // Submits a right kernel, and calls `harm` while its runner, which it is given, holds it up.
  absl::StatusOr<v1::Grade> GradeDespite(const std::function<void(pid_t runner)>& harm) {
    // The last grade's runner may still be on its way out, and the next one on its way in.
    std::vector<pid_t> runners;
    Eventually([&] {
      runners = ChildrenOf(JudgePid(), "run-");
      absl::SleepFor(absl::Milliseconds(300));
      return runners.size() == 1 && ChildrenOf(JudgePid(), "run-") == runners;
    });
    const pid_t runner = runners[0];
    kill(runner, SIGSTOP);
    grpc::ClientContext context;
    const auto stub = client_.Connect();
    const auto reader = stub->GradeSourceWithProgress(&context, right_);
    v1::GradeUpdate update;
    while (reader->Read(&update) && update.progress().gate() != v1::GATE_CORRECTNESS) continue;
    harm(runner);
    while (reader->Read(&update)) continue;
    const grpc::Status status = reader->Finish();
    if (status.ok()) return update.grade();
    return absl::Status(static_cast<absl::StatusCode>(status.error_code()), status.error_message());
  }

  const TempDir folder_ = Must(TempDir::Create());
  const std::filesystem::path toolkit_ = folder_.path() / "cuda";
  const QueueClient client_{"unix:" + (folder_.path() / "socket").string()};
  const v1::GradeSourceRequest right_ = HistogramRequest(Edited(kHistogram));
  pid_t server_ = 0;
  std::string out_;
};

TEST_F(CrashTest, KilledServerFinishesEachSubmissionOnce) {
  const std::string submit = R"("$K" submit histogram tests/kernels/histogram.cu README.md \
      tasks/histogram/naive.cu --server "$S" --request-id batch)";
  const pid_t judge = JudgePid();
  const pid_t runner = ChildOf(judge, "run-");
  kill(judge, SIGSTOP);
  EXPECT_EQ(Shell(submit), 0);
  EXPECT_EQ(out_, "1\n2\n3\n");
  Stop(SIGKILL);
  EXPECT_EQ(Number("SELECT count(*) FROM pending"), 3);
  Eventually([&] { return HasEnded(judge) && HasEnded(runner); });

  Start();
  Eventually([&] { return Number("SELECT count(*) FROM grades") > 0; });
  Stop(SIGKILL);
  Start();
  EXPECT_EQ(Shell(submit), 0);
  EXPECT_EQ(out_, "1\n2\n3\n");
  EXPECT_EQ(Shell(R"("$K" wait 1 --server "$S")"), 0);
  EXPECT_THAT(out_, testing::HasSubstr("PASSED"));
  EXPECT_EQ(Shell(R"("$K" wait 2 --server "$S")"), 1);
  EXPECT_EQ(Shell(R"("$K" wait 3 --db "$T/grades.db")"), 0);
  EXPECT_EQ(Shell(R"("$K" wait 4 --server "$S")"), 2);
  EXPECT_EQ(Number("SELECT count(*) FROM grades"), 3);
  EXPECT_EQ(Number("SELECT count(*) FROM pending"), 0);
  EXPECT_EQ(Stop(SIGTERM), 0);
  EXPECT_TRUE(std::filesystem::is_empty(folder_.path() / "tmp"));
}

TEST_F(CrashTest, TerminatedServerGradesWhatItHasAccepted) {
  const pid_t judge = JudgePid();
  kill(judge, SIGSTOP);
  Must(client_.Submit({right_}));
  kill(server_, SIGTERM);
  Eventually([&] { return !client_.Submit({HistogramRequest("not CUDA")}).ok(); });
  kill(judge, SIGCONT);
  EXPECT_EQ(Stop(SIGTERM), 0);
  EXPECT_EQ(Number("SELECT count(*) FROM grades WHERE verdict = 'VERDICT_PASSED'"), 1);
  EXPECT_EQ(Number("SELECT count(*) FROM pending"), 0);
  EXPECT_TRUE(HasEnded(judge));
  EXPECT_TRUE(std::filesystem::is_empty(folder_.path() / "tmp"));
}

TEST_F(CrashTest, CallerNoticesNeitherAKilledRunnerNorAKilledJudge) {
  const pid_t judge = JudgePid();
  EXPECT_TRUE(
      Got(Must(GradeDespite([](pid_t runner) { kill(runner, SIGKILL); })), v1::VERDICT_PASSED));
  EXPECT_EQ(JudgePid(), judge);
  EXPECT_TRUE(Got(Must(GradeDespite([&](pid_t) { kill(judge, SIGKILL); })), v1::VERDICT_PASSED));
  EXPECT_NE(JudgePid(), judge);
}

TEST_F(CrashTest, UnfitJudgeIsReplaced) {
  const pid_t judge = JudgePid();
  ASSERT_EQ(Shell(R"(rm -r "$T"/tmp/*)"), 0);
  EXPECT_TRUE(Got(Must(client_.Grade(right_)), v1::VERDICT_PASSED));
  EXPECT_NE(JudgePid(), judge);
}

TEST_F(CrashTest, SubmissionOutlastsAJudgeThatCannotStart) {
  const std::filesystem::path aside = folder_.path() / "aside";
  const auto outcome = GradeDespite([&](pid_t) {
    std::filesystem::rename(toolkit_, aside);
    kill(JudgePid(), SIGKILL);
  });
  EXPECT_TRUE(Refused(outcome, absl::StatusCode::kUnavailable, "submission 1 is kept"));
  EXPECT_TRUE(
      Refused(client_.Grade(right_), absl::StatusCode::kUnavailable, "KERNELGATE_CUDA_HOME"));
  std::filesystem::rename(aside, toolkit_);
  EXPECT_TRUE(Got(client_.Outlast(1), v1::VERDICT_PASSED));
  EXPECT_EQ(Number("SELECT count(*) FROM submissions"), 1);
}

TEST_F(CrashTest, SubmissionOutlastsAFullDisk) {
  rlimit room = {};
  getrlimit(RLIMIT_FSIZE, &room);
  const rlimit full = {0, room.rlim_max};
  const auto outcome = GradeDespite([&](pid_t runner) {
    EXPECT_EQ(prlimit(server_, RLIMIT_FSIZE, &full, nullptr), 0);
    kill(runner, SIGCONT);
  });
  EXPECT_TRUE(Refused(outcome, absl::StatusCode::kUnavailable, "submission 1 is kept"));
  EXPECT_TRUE(Refused(client_.Grade(right_), absl::StatusCode::kResourceExhausted,
                      "the disk is full; nothing was accepted"));
  ASSERT_EQ(prlimit(server_, RLIMIT_FSIZE, &room, nullptr), 0);
  EXPECT_TRUE(Got(client_.Outlast(1), v1::VERDICT_PASSED));
  Eventually([&] { return client_.Submit({HistogramRequest("not CUDA")}).ok(); });
}

class JudgeSupervisorTest : public testing::Test {
 protected:
  JudgeSupervisorTest() {
    start_.set_database(folder_.path() / "grades.db");
    start_.set_device(static_cast<int>(DeviceChoice::kEmulator));
  }

  absl::StatusOr<ipc::CallResult> GradeOn(CardJudge& judge, const std::string& version) {
    ipc::Call call;
    call.mutable_spec()->set_task(task_.name);
    *call.mutable_spec()->mutable_answer() = AnswerOf({Edited(kHistogram), "a.cu"});
    call.set_task_version(version);
    const ipc::CardInfo card = Must(judge.Describe());
    *call.mutable_compiled() =
        Must(RunCompileStage(TestCompiler(card.target()), TestSandbox(), task_, call, card));
    return judge.Run(task_, call, listener_);
  }

  const TempDir folder_ = Must(TempDir::Create());
  const Task& task_ = TestTask("histogram");
  ipc::JudgeStart start_;
  CallListener listener_;
};

TEST_F(JudgeSupervisorTest, JudgeRefusesAnotherVersionAndObeysACancellation) {
  JudgeSupervisor judge(TestInstallation().judge(), start_);
  EXPECT_TRUE(Refused(GradeOn(judge, "older"), absl::StatusCode::kFailedPrecondition,
                      "histogram have changed"));
  // The runner is held back until the cancellation is surely on its way.
  const pid_t runner = ChildOf(ChildOf(getpid(), "kernelgate-judge"), "run-");
  kill(runner, SIGSTOP);
  listener_.wanted = [runner, looks = 0]() mutable {
    if (++looks == 2) kill(runner, SIGCONT);
    return false;
  };
  EXPECT_TRUE(Refused(GradeOn(judge, task_.version), absl::StatusCode::kCancelled));
}

TEST_F(JudgeSupervisorTest, HeldTimeCountsAGradeThatNeverEndsAndOutlastsItsJudge) {
  JudgeSupervisor judge(TestInstallation().judge(), start_);
  ASSERT_OK(judge.Prepare());
  const pid_t first = ChildOf(getpid(), "kernelgate-judge");
  kill(ChildOf(first, "run-"), SIGSTOP);
  const absl::Duration enough = judge.held_time() + absl::Milliseconds(300);
  auto stuck = std::async([&] { return GradeOn(judge, task_.version); });
  Eventually([&] { return judge.Prepare().ok() && judge.held_time() > enough; });
  kill(first, SIGKILL);
  EXPECT_TRUE(Refused(stuck.get(), absl::StatusCode::kUnavailable));
  Eventually([&] { return judge.Prepare().ok(); });
  EXPECT_GT(judge.held_time(), enough);
}

TEST_F(JudgeSupervisorTest, JudgeThatHangsIsReplaced) {
  JudgeSupervisor judge(TestInstallation().judge(), start_,
                        {.ping = absl::Seconds(3), .silence = absl::Milliseconds(200)});
  ASSERT_OK(judge.Prepare());
  const pid_t first = ChildOf(getpid(), "kernelgate-judge");
  kill(ChildOf(first, "run-"), SIGSTOP);
  auto stuck = std::async([&] { return GradeOn(judge, task_.version); });
  Eventually([&] { return judge.Prepare().ok() && HasEnded(first); });
  EXPECT_TRUE(Refused(stuck.get(), absl::StatusCode::kUnavailable, "made no progress"));

  const pid_t second = ChildOf(getpid(), "kernelgate-judge");
  kill(second, SIGSTOP);
  Eventually([&] { return judge.Prepare().ok() && HasEnded(second); });
}

TEST_F(JudgeSupervisorTest, LaterJudgesMustHaveTheFirstOnesCard) {
  // A judge that saves what it is asked, gives a prepared answer, and ends.
  const std::filesystem::path program = folder_.path() / "judge";
  ASSERT_OK(WriteFile(program, R"(#!/bin/sh
dd bs=4096 count=1 <&3 >"$0.start" 2>/dev/null; cat "$0.answer" >&3)"));
  std::filesystem::permissions(program, std::filesystem::perms::owner_all);
  const auto prepare_answer = [&](const char* card) {
    ipc::CallUpdate update;
    update.mutable_result()->mutable_card()->mutable_environment()->set_device_kind(
        v1::DEVICE_KIND_CUDA);
    update.mutable_result()->mutable_card()->mutable_environment()->set_device_id(card);
    const std::string length = {static_cast<char>(update.ByteSizeLong()), 0, 0, 0};
    ASSERT_OK(WriteFile(folder_.path() / "judge.answer", length + update.SerializeAsString()));
  };
  const auto asked_for = [&] {
    ipc::JudgeStart start;
    EXPECT_TRUE(start.ParseFromString(Edited(folder_.path() / "judge.start").substr(4)));
    return static_cast<DeviceChoice>(start.device());
  };
  start_.set_device(static_cast<int>(DeviceChoice::kAuto));
  JudgeSupervisor judge(program, start_);
  prepare_answer("first");
  ASSERT_OK(judge.Prepare());
  EXPECT_EQ(asked_for(), DeviceChoice::kAuto);
  ASSERT_OK(judge.Prepare());
  EXPECT_EQ(asked_for(), DeviceChoice::kCuda);
  prepare_answer("second");
  EXPECT_THAT(std::string(judge.Prepare().message()), testing::HasSubstr("another card"));
}

}  // namespace
}  // namespace kernelgate
