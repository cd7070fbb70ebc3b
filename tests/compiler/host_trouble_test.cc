// Trouble on the grader's machine is an error, and never a verdict.

#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <csignal>
#include <cstdlib>
#include <functional>

#include "absl/cleanup/cleanup.h"
#include "absl/time/clock.h"
#include "compiler/diagnostics/header_inventory.h"
#include "devices/emulator/emulator_device.h"
#include "tests/support/shell.h"

namespace kernelgate {
namespace {

namespace fs = std::filesystem;
using testing::HasSubstr;

class HostTroubleTest : public ShellTest {
 protected:
  static constexpr int kGraderFailed = 3;

  // Sets the variable until the result is destroyed.
  static auto WithVariable(const char* name, const std::string& value) {
    const std::string before(absl::NullSafeStringView(std::getenv(name)));
    setenv(name, value.c_str(), 1);
    return absl::Cleanup([name, before] {
      if (before.empty()) {
        unsetenv(name);
      } else {
        setenv(name, before.c_str(), 1);
      }
    });
  }

  static std::unique_ptr<Grader> NewGrader() {
    return Must(Grader::Create(TestInstallation(), std::make_unique<EmulatorDevice>()));
  }

  static absl::StatusOr<v1::Grade> GradeWithTop(Grader& grader, const std::string& top) {
    return GradeOn(grader, TestTask("histogram"), {Edited(kHistogram, {{"// TOP", top}}), "a.cu"});
  }

  const std::string grade_ = absl::StrCat(" grade histogram ", kHistogram, " ");
};

TEST_F(HostTroubleTest, NoInodesOrSpaceLeft) {
  if (Run(R"(mkdir "$T/small" && unshare -Urm mount -t tmpfs none "$T/small")") != 0) {
    GTEST_SKIP() << "a small file system cannot be mounted: " << err_;
  }
  for (const char* size : {"nr_inodes=6", "nr_inodes=9", "size=1m"}) {
    EXPECT_EQ(
        Run(absl::StrCat(R"(export K T; unshare -Urm sh -c 'mount -t tmpfs -o )", size,
                         R"( none "$T/small" && TMPDIR="$T/small" "$K")", grade_, "--route nvcc'")),
        kGraderFailed)
        << size << out_;
    EXPECT_THAT(err_, testing::AnyOf(HasSubstr("is full"), HasSubstr("No space left")));
  }
}

// The control that clears the grader must not come from the cache.
TEST_F(HostTroubleTest, TemporaryFolderGoneFromAWarmGrader) {
  const std::unique_ptr<Grader> grader = NewGrader();
  const Task& task = TestTask("histogram");
  for (const char* route : {"nvrtc", "nvcc"}) {
    Must(GradeOn(*grader, task, {task.naive_source, "naive.cu"}, {.route = route}));
  }
  {
    const auto restore = WithVariable("TMPDIR", PathOf("gone"));
    EXPECT_THAT(GradeWithTop(*grader, "").status().ToString(), HasSubstr("cannot make a folder"));
  }
  EXPECT_TRUE(Got(Must(GradeWithTop(*grader, "")), v1::VERDICT_PASSED));
}

TEST_F(HostTroubleTest, CutlassGoneForAMoment) {
  fs::create_directories(PathOf("cutlass/include/cute"));
  ASSERT_OK(WriteFile(PathOf("cutlass/include/cute/tensor.hpp"), "\n"));
  const auto restore = WithVariable("KERNELGATE_CUTLASS_HOME", PathOf("cutlass"));
  const std::unique_ptr<Grader> grader = NewGrader();
  const std::string include = "#include <cute/tensor.hpp>";
  fs::rename(PathOf("cutlass"), PathOf("aside"));
  const absl::Status status = GradeWithTop(*grader, include).status();
  EXPECT_TRUE(absl::IsUnavailable(status)) << status;
  EXPECT_THAT(status.ToString(), HasSubstr("cute/tensor.hpp"));
  EXPECT_TRUE(Got(Must(GradeWithTop(*grader, "typo;")), v1::VERDICT_COMPILE_ERROR));

  const std::unique_ptr<Grader> started_meanwhile = NewGrader();
  fs::rename(PathOf("aside"), PathOf("cutlass"));
  EXPECT_TRUE(Got(Must(GradeWithTop(*grader, include)), v1::VERDICT_PASSED));
  EXPECT_TRUE(Got(Must(GradeWithTop(*started_meanwhile, include)), v1::VERDICT_PASSED));
}

TEST_F(HostTroubleTest, OneOfOurHeadersGone) {
  ASSERT_EQ(Run(R"sh(root=$(dirname "$K")/..; mkdir -p "$T/copy/bin" "$T/copy/share"
                   cp "$K" "$T/copy/bin" && cp -r "$root/libexec" "$T/copy" &&
                   cp -rP "$root/share/kernelgate" "$T/copy/share" &&
                   rm "$T/copy/share/kernelgate/include" &&
                   cp -r compiler/include "$T/copy/share/kernelgate")sh"),
            0);
  const fs::path headers = PathOf("copy/share/kernelgate/include");
  const std::string command = R"("$T/copy/bin/kernelgate" grade histogram )"
                              "tasks/histogram/portable.hip";
  for (const char* name : {"kernelgate/entry.h", "portable/hip/hip_runtime.h"}) {
    fs::rename(headers / name, PathOf("aside"));
    EXPECT_EQ(Run(command), kGraderFailed) << out_;
    EXPECT_THAT(err_, HasSubstr(name));
    fs::rename(PathOf("aside"), headers / name);
  }
  EXPECT_EQ(Run(command), 0) << out_ << err_;
}

TEST_F(HostTroubleTest, InventoryKnowsOurHeadersAndSeesThemMove) {
  fs::copy("compiler/include", PathOf("include"), fs::copy_options::recursive);
  std::vector<std::string> names;
  for (const auto& entry : fs::recursive_directory_iterator(PathOf("include"))) {
    if (!entry.is_directory()) names.push_back(fs::relative(entry, PathOf("include")));
  }
  EXPECT_THAT(HeaderInventory::OwnNames(), testing::UnorderedElementsAreArray(names));

  const HeaderInventory inventory(PathOf("include"), {});
  absl::SleepFor(absl::Milliseconds(100));
  const absl::Time start = absl::Now();
  EXPECT_FALSE(inventory.ChangedSince(start));
  fs::rename(PathOf("include/portable/hip"), PathOf("aside"));
  fs::rename(PathOf("aside"), PathOf("include/portable/hip"));
  EXPECT_TRUE(inventory.ChangedSince(start));
}

TEST_F(HostTroubleTest, LowInheritedLimits) {
  // The first is enough for all but nvcc.
  for (const std::string limit :
       {"-f 262144", "-f 2000", "-v 6000000", "-d 3000000", "-t 20", "-s 512", "-n 100"}) {
    EXPECT_EQ(Run(absl::StrCat("ulimit ", limit, R"(; "$K")", grade_, "--route nvcc")),
              kGraderFailed)
        << limit << out_;
    EXPECT_THAT(err_, HasSubstr("`ulimit " + limit.substr(0, 2) + "` allows"));
  }
  EXPECT_EQ(Run(R"(ulimit -S -s 512; ulimit -S -n 256; "$K")" + grade_), 0) << out_ << err_;
}

// The limit is enough for the compilers, and for the control's buffers.
TEST_F(HostTroubleTest, BufferBeyondTheLimitOnFiles) {
  const std::unique_ptr<Grader> grader = NewGrader();
  rlimit before = {};
  getrlimit(RLIMIT_FSIZE, &before);
  const rlimit low = {128 << 20, before.rlim_max};
  ASSERT_EQ(setrlimit(RLIMIT_FSIZE, &low), 0);
  const auto handler = std::signal(SIGXFSZ, SIG_IGN);  // As in a judge.
  const std::string text = Edited(kHistogram, {{"// SOLVE", "void* p; cudaMalloc(&p, 1 << 28);"}});
  const absl::Status status = GradeOn(*grader, TestTask("histogram"), {text, "a.cu"}).status();
  std::signal(SIGXFSZ, handler);
  setrlimit(RLIMIT_FSIZE, &before);
  EXPECT_TRUE(absl::IsResourceExhausted(status)) << status;
}

// Runs `work` in a process that is stopped for 3 s, with the process whose id `work` reports to its
// argument, if any. That one goes on a little later. Returns whether `work` returned true.
bool SurvivesAFreeze(const std::function<bool(const std::function<void(pid_t)>&)>& work) {
  int ends[2];
  if (pipe(ends) != 0) return false;
  const ScopedFd from(ends[0]);
  const pid_t parent = fork();
  if (parent == 0) {
    _exit(work([&](pid_t pid) { (void)!write(ends[1], &pid, sizeof pid); }) ? 0 : 1);
  }
  close(ends[1]);
  pid_t child = 0;
  if (read(from.get(), &child, sizeof child) != sizeof child) return false;
  kill(child, SIGSTOP);
  absl::SleepFor(absl::Milliseconds(100));
  kill(parent, SIGSTOP);
  absl::SleepFor(absl::Seconds(3));
  kill(parent, SIGCONT);
  absl::SleepFor(absl::Milliseconds(100));
  kill(child, SIGCONT);
  int status = 1;
  return waitpid(parent, &status, 0) == parent && status == 0;
}

TEST(FreezeTest, DoesNotCountTowardsAChildsWallTime) {
  sandbox::Command command;
  command.program = TestInstallation().root() / "bin/kernelgate-test-child";
  command.arguments = {"pid", ""};
  command.limits.wall_time = absl::Seconds(2);
  const sandbox::Sandbox& sandbox = TestSandbox();
  EXPECT_TRUE(SurvivesAFreeze([&](const auto& report) {
    const std::unique_ptr<sandbox::Child> child = Must(sandbox.Start(command));
    while (child->Output().empty()) absl::SleepFor(absl::Milliseconds(10));
    report(std::stoi(child->Output()));
    absl::SleepFor(absl::Milliseconds(3500));
    child->Kill();
    return child->Wait().ending == sandbox::Ending::kKilledByParent;
  }));
}

TEST(FreezeTest, DoesNotCountTowardsAReplysDeadline) {
  EXPECT_TRUE(SurvivesAFreeze([](const auto& report) {
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM, 0, ends) != 0) return false;
    const pid_t peer = fork();
    if (peer == 0) {
      absl::SleepFor(absl::Seconds(1));
      _exit(sandbox::Channel(ScopedFd(ends[1])).Send("done").ok() ? 0 : 1);
    }
    report(peer);
    return sandbox::Channel(ScopedFd(ends[0]))
        .Receive(nullptr, absl::Now() + absl::Seconds(2))
        .ok();
  }));
}

}  // namespace
}  // namespace kernelgate
