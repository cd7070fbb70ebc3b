// Puts short answers in Python through gate 1.

#ifndef KERNELGATE_TESTS_COMPILER_FRONTENDS_PYTHON_PYTHON_ANSWER_FIXTURE_H_
#define KERNELGATE_TESTS_COMPILER_FRONTENDS_PYTHON_PYTHON_ANSWER_FIXTURE_H_

#include <string>
#include <vector>

#include "compiler/targets.h"
#include "graders/gates/compile_gate.h"
#include "tests/support/python_support.h"

namespace kernelgate {

// The start of each answer, which is for rmsnorm. It has 11 lines.
inline constexpr char kPythonPreamble[] = R"python(import torch, triton, triton.language as tl

@triton.jit
def move(x, y, BLOCK: tl.constexpr):
    at = tl.arange(0, BLOCK)
    tl.store(y + at, tl.load(x + at))

def moved(x):
    y = torch.empty_like(x)
    move[(1,)](x, y, 64)
    return y)python";

class PythonAnswerTest : public testing::Test {
 protected:
  void SetUp() override { RequirePythonAnswers(); }

  static Grader& Emulator() { return TestGrader(DeviceChoice::kEmulator); }

  Build Compile(const std::string& python, int problems = 1) const {
    const Compiler compiler = Emulator().card().compiler().For(sandbox_, Must(FindTarget(target_)));
    const Task& task = TestTask("rmsnorm");
    return Must(RunCompileGate(compiler, task, SourceSet({kPythonPreamble + python, "test.py"}),
                               std::vector(problems, task.MakeProblem(sizes_, ""))));
  }

  ipc::Plan PlanOf(const std::string& python) const {
    const Build build = Compile(python);
    if (build.finding) throw std::runtime_error(build.finding->message());
    return build.planned_problems[0].plan;
  }

  testing::AssertionResult Fails(const std::string& python, v1::Verdict verdict,
                                 const std::string& words) const {
    const Build build = Compile(python);
    v1::Grade grade;
    grade.set_verdict(build.finding ? build.finding->verdict() : v1::VERDICT_PASSED);
    if (build.finding) grade.set_message(build.finding->message());
    return Got(grade, verdict, words);
  }

  sandbox::Sandbox sandbox_ = TestSandbox();
  std::string target_ = "sm_90a";
  std::vector<int32_t> sizes_ = {64, 64};
};

}  // namespace kernelgate

#endif  // KERNELGATE_TESTS_COMPILER_FRONTENDS_PYTHON_PYTHON_ANSWER_FIXTURE_H_
