// Real servers whose cores are all taken by compiles that would last for minutes.

#include <future>

#include "absl/algorithm/container.h"
#include "absl/strings/substitute.h"
#include "tests/support/process.h"
#include "tests/support/process_tree.h"

namespace kernelgate {
namespace {

// A file that keeps every compiler busy until its limit: 8^13 tokens, of which none is kept.
std::string EndlessSource(int number) {
  std::string bomb = absl::StrCat("// ", number, "\n#define M0\n");
  for (int i = 1; i <= 13; ++i) {
    absl::SubstituteAndAppend(&bomb, "#define M$0 M$1 M$1 M$1 M$1 M$1 M$1 M$1 M$1\n", i, i - 1);
  }
  return Edited(kHistogram, {{"// TOP", bomb + "M13"}});
}

// The parameter says whether a fleet's worker compiles, and not the server.
class SlowCompilesTest : public testing::TestWithParam<bool> {
 protected:
  void SetUp() override {
    const std::string grading = " --device emulator --compile-slots 2";
    std::string serve = absl::StrCat("serve --listen ", address_, " --db ", database_);
    if (GetParam()) {
      RequireService(!Nats::Program().empty(), "nats-server");
      if (IsSkipped() || HasFailure()) return;
      nats_.emplace(folder_.path());
      const std::string broker = " --nats " + nats_->url();
      worker_ =
          Launch(absl::StrCat("worker --baselines ", folder_.path().string(), broker, grading),
                 "working as ");
      serve += broker;
    } else {
      serve += grading;
    }
    for (const char* owner : {"ann", "bob"}) {
      const auto made =
          Launch(absl::StrCat("token create ", owner, " --roles admin --db ", database_), "kg_");
      clients_.emplace_back(address_, "", "kg_" + made->Await("kg_"));
    }
    server_ = Launch(serve, "listening on ");
    Eventually([&] { return Compiles().slots() == 2; });
  }

  std::unique_ptr<Process> Launch(const std::string& command, const char* ready) {
    auto process = std::make_unique<Process>(
        absl::StrCat("env TMPDIR='", folder_.path().string(), "' '",
                     TestInstallation().root().string(), "/bin/kernelgate' ", command),
        folder_.path() / (command.substr(0, 5) + ".log"));
    process->Await(ready);
    return process;
  }

  const QueueClient& ann() const { return clients_[0]; }
  const QueueClient& bob() const { return clients_[1]; }

  v1::ServerStatus::Compiles Compiles() const {
    const v1::ServerStatus status = Must(bob().Call(&QueueClient::Stub::GetStatus, {}));
    return status.workers().empty() ? v1::ServerStatus::Compiles() : status.workers(0).compiles();
  }

  // A fork server looks like a compiler until it has named itself, which it does before any work.
  pid_t AwaitCompiler() const {
    const pid_t parent = (GetParam() ? worker_ : server_)->pid();
    pid_t compiler = 0;
    Eventually([&] {
      compiler = ChildOf(parent, "compile");
      return UserTimeOf(compiler) >= absl::Milliseconds(200) &&
             absl::c_linear_search(ChildrenOf(parent, "compile"), compiler);
    });
    return compiler;
  }

  // A compiler that had run until its limit would be followed by nvcc, which takes five minutes.
  void ExpectAllCompilesEnd(pid_t compiler) const {
    Eventually([&] { return Compiles().running() + Compiles().waiting() == 0; });
    EXPECT_TRUE(HasEnded(compiler));
  }

  const TempDir folder_ = Must(TempDir::Create());
  const std::string database_ = folder_.path() / "grades.db";
  const std::string address_ = "unix:" + (folder_.path() / "socket").string();
  std::optional<Nats> nats_;
  std::unique_ptr<Process> worker_;
  std::unique_ptr<Process> server_;
  std::vector<QueueClient> clients_;
};

INSTANTIATE_TEST_SUITE_P(On, SlowCompilesTest, testing::Bool(),
                         [](const auto& test) { return test.param ? "fleet" : "server"; });

TEST_P(SlowCompilesTest, AnotherOwnerIsGradedMeanwhileAndCancellingKillsThem) {
  std::vector<v1::GradeSourceRequest> endless;
  endless.reserve(20);
  for (int i = 0; i < 20; ++i) endless.push_back(HistogramRequest(EndlessSource(i)));
  const std::vector<int64_t> ids = Must(ann().Submit(endless));
  Eventually([&] { return Compiles().running() == 2 && Compiles().waiting() == 2; });
  const pid_t compiler = AwaitCompiler();

  EXPECT_TRUE(Got(Must(bob().Grade(HistogramRequest(Edited(kHistogram)))), v1::VERDICT_PASSED));
  EXPECT_FALSE(HasEnded(compiler));

  EXPECT_EQ(ann().Cancel(ids), ids);
  ExpectAllCompilesEnd(compiler);
}

TEST_P(SlowCompilesTest, LeavingKillsTheCompileOfAnyCall) {
  v1::CompileSourceRequest only_compile;
  only_compile.set_task("histogram");
  only_compile.set_source(EndlessSource(0));
  for (const bool graded : {false, true}) {
    grpc::ClientContext context;
    ann().Identify(context);
    auto call = std::async(std::launch::async, [&] {
      v1::Grade grade;
      return graded ? ann().Connect()->GradeSource(&context, HistogramRequest(EndlessSource(0)),
                                                   &grade)
                    : ann().Connect()->CompileSource(&context, only_compile, &grade);
    });
    Eventually([&] { return Compiles().running() == 1 && Compiles().memory_bytes() > 0; });
    const pid_t compiler = AwaitCompiler();
    context.TryCancel();
    EXPECT_EQ(call.get().error_code(), grpc::StatusCode::CANCELLED);
    ExpectAllCompilesEnd(compiler);
  }
}

}  // namespace
}  // namespace kernelgate
