// What an answer in Python can reach, and the limits that hold it.

#include <atomic>
#include <csignal>

#include "absl/strings/str_replace.h"
#include "compiler/frontends/built_in.h"
#include "devices/pytorch/python.h"
#include "tests/compiler/frontends/python/python_answer_fixture.h"

namespace kernelgate {
namespace {

using testing::HasSubstr;

TEST_F(PythonAnswerTest, NothingPassesBetweenProblemsOrAnswers) {
  const std::string answer = R"python(
import os
from kernelgate_recorder import parent
assert not hasattr(torch, "mark") and not os.path.exists("mark")
assert not {"PATH", "KERNELGATE_PYTHON"} & set(os.environ)
assert parent.once("mark", lambda: WHO) == WHO
torch.mark = open("mark", "w")
def solve(x):
    return moved(x))python";
  for (const char* who : {"1", "2"}) {
    const Build build = Compile(absl::StrReplaceAll(answer, {{"WHO", who}}), 3);
    EXPECT_FALSE(build.finding) << build.finding->message();
    EXPECT_EQ(build.compilation.code.modules_size(), 1);
  }
}

TEST_F(PythonAnswerTest, HasNoProgramsDescriptorsOrOtherAnswersFolders) {
  PlanOf(R"python(
import os, sys
def is_refused(deed, *arguments):
    try:
        deed(*arguments)
    except OSError:
        return True
assert is_refused(os.execv, "/lib64/ld-linux-x86-64.so.2", ["ld", "--version"])
assert is_refused(os.listdir, "..") and is_refused(os.listdir, "/proc") and is_refused(os.listdir, "/dev")
assert is_refused(open, torch.__file__, "a")
assert all(is_refused(os.fstat, number) for number in range(4, 1024))
def solve(x):
    return x)python");
}

TEST_F(PythonAnswerTest, TheSupervisorSeesEachForkAndCanStopIt) {
  std::atomic<uint64_t> most = 0;
  sandbox_ = TestSandbox().Under([&most](int /*process*/, uint64_t bytes) {
    most = std::max(most.load(), bytes);
    return most < (400 << 20);
  });
  const Compiler compiler = Emulator().card().compiler().For(sandbox_, Must(FindTarget(target_)));
  const Task& task = TestTask("rmsnorm");
  const SourceSet source({"held = b'x' * (500 << 20)\nwhile True: pass", "test.py"});
  EXPECT_TRUE(
      absl::IsCancelled(RunCompileGate(compiler, task, source, {task.TimedProblem(0)}).status()));
}

TEST_F(PythonAnswerTest, LimitsAreVerdictsAndALostForkServerIsReplaced) {
  CompilerLimits limits;
  limits.compile.cpu_time = absl::Milliseconds(500);
  limits.compile.memory_bytes = 800 << 20;
  const Compiler compiler = TestCompiler(Must(FindTarget(target_)), limits);
  const Task& task = TestTask("rmsnorm");
  const auto run = [&](const std::string& python) {
    return RunCompileGate(compiler, task, SourceSet({python, "test.py"}), {task.TimedProblem(0)});
  };
  for (const auto& [python, words] :
       {std::pair("while True: pass", "limit of 1 s of CPU time"),
        {"import time; held = b'x' * (700 << 20); time.sleep(60)", "limit of 800 MiB of memory"},
        {"while True: print('x' * 1000)", "KiB of output"}}) {
    EXPECT_THAT(Must(run(python)).finding.value().message(), HasSubstr(words));
  }

  // The server's id is still in its forks' memory, as that of their first thread.
  const std::string report =
      Must(run("import threading; raise Exception(threading.main_thread().native_id)"))
          .finding.value()
          .message();
  const size_t number = report.find("Exception: ") + sizeof "Exception:";
  ASSERT_EQ(kill(std::stoi(report.substr(number)), SIGKILL), 0);
  EXPECT_TRUE(absl::IsUnavailable(run("def solve(x): return x").status()));
  EXPECT_FALSE(Must(run("def solve(x): return x")).finding);
}

TEST_F(PythonAnswerTest, DoesNotRunIfItsFoldersHoldASecret) {
  const Python python = Must(Python::Find(TestInstallation()));
  const auto check = [&](const std::vector<std::filesystem::path>& folders) {
    EXPECT_FALSE(FolderThatExposes(folders, TestInstallation().tasks() / "rmsnorm"));
    const bool exposed =
        FolderThatExposes(folders, python.packages.at("Triton").folder).has_value();
    return exposed ? absl::InvalidArgumentError("a secret") : absl::OkStatus();
  };
  const Toolchain toolchain = Must(Toolchain::Find(TestInstallation()));
  const Compiler compiler(sandbox_, BuiltInFrontends(toolchain, TestInstallation(), {}, {}, check),
                          Must(FindTarget(target_)));
  const Task& task = TestTask("histogram");
  EXPECT_EQ(RunCompileGate(compiler, task, SourceSet({PythonHistogram(), "test.py"}),
                           {task.TimedProblem(0)})
                .status(),
            absl::FailedPreconditionError("a secret"));
}

}  // namespace
}  // namespace kernelgate
