// What the authors of answers in Python are told.

#include <cstdlib>

#include "absl/strings/str_cat.h"
#include "graders/rewards/feedback.h"
#include "tests/compiler/frontends/python/python_answer_fixture.h"

namespace kernelgate {
namespace {

using testing::HasSubstr;

TEST_F(PythonAnswerTest, ErrorsNameTheExceptionAndTheAnswersLine) {
  const auto kernel = [](const std::string& line) {
    return absl::StrCat("\n@triton.jit\ndef inner(x):\n  ", line,
                        "\n@triton.jit\ndef outer(x): inner(x)\ndef solve(y): outer[(1,)](y)");
  };
  const auto assembly = [&](const std::string& text, int pack) {
    return kernel(absl::StrCat("tl.inline_asm_elementwise('", text,
                               "', '=r,r', [tl.arange(0, 8)], tl.int32, False, ", pack, ")"));
  };
  for (const auto& [python, words] : std::vector<std::pair<std::string, std::string>>{
           {"\ndef solve(x) pass", "test.py:12: SyntaxError: expected ':'"},
           {"\nimport absent", "test.py:12: ModuleNotFoundError: No module named 'absent'"},
           {"", "there is no function `solve`; define solve(x, w, M, N, eps), and return y"},
           {"\ndef solve(weight): pass", "test.py:12: solve's parameter `weight` is none of x, w,"},
           {kernel("torch.exp(x)"), "test.py:14: a kernel cannot call `torch.exp`"},
           {kernel("tl.inline_asm_elementwise('', '=Z', [], tl.int32, False, 1)"),
            "test.py:16: the compiler exited with status 1: error"},
           {"\nsolve = move", "`solve` is a kernel"},
           {kernel("tl.store(x, absent)"), "test.py:14: NameError: absent is not defined"},
           {kernel("tl.arange(0, 3)"),
            "test.py:14: ValueError: arange's range must be a power of 2"},
           {assembly("frob $0, $1;", 1),
            "test.py(14): error   : Not a name of any known instruction"},
           {assembly("mov.b32 $0, $1;", 3), "test.py:14: Triton's compiler: "},
       }) {
    EXPECT_TRUE(Fails(python, v1::VERDICT_COMPILE_ERROR, words));
  }
  for (const auto& [python, words] : std::vector<std::pair<std::string, std::string>>{
           {"\ndef solve(x):\n  x.view(3)", "test.py:13: RuntimeError: shape '[3]' is invalid"},
           {"\ndef solve(x): pass", "test.py:12: solve returns nothing; it must return y"},
           {"\ndef solve(x): return x.float()",
            "is torch.float32 [64, 64], and must be torch.bfloat16"},
           {"\ndef solve(x): x[0, 0].item()", "test.py:12: device data is read on the host"},
           {"\ndef solve(x): move[(1,)](x, torch.empty(64), 64)", "a tensor that is on the CPU"},
           {"\ndef solve(x): triton.testing.do_bench(lambda: 0)", "nothing can be timed"},
           {"\ndef solve(x):\n  while True: x.zero_()", "may make 4096 launches"},
       }) {
    EXPECT_TRUE(Fails(python, v1::VERDICT_LAUNCH_ERROR, words));
  }
  EXPECT_TRUE(
      Fails("\ntorch.randn(3, device='cuda')", v1::VERDICT_COMPILE_ERROR, "Tests belong under"));
}

TEST_F(PythonAnswerTest, ReadsFilesInAnyEncoding) {
  for (const char* text : {"# coding: utf-16\nraise Exception('\xc3\xa9')",
                           "# coding: cp850\nraise Exception('\x82')", "raise Exception('\xe9')"}) {
    EXPECT_TRUE(Got(TryOnce(Emulator(), "histogram", {1, 1}, text), v1::VERDICT_COMPILE_ERROR,
                    "Exception: \xc3\xa9"));
  }
}

TEST_F(PythonAnswerTest, FeedbackStartsWithTheExceptionAndTheLine) {
  const Source source = {PythonHistogram({{"# SOLVE", "n / 0"}}), std::string(97, 'a') + ".py"};
  EXPECT_THAT(WriteFeedback(Must(GradeOn(Emulator(), TestTask("histogram"), source))),
              testing::StartsWith("LAUNCH ERROR: line 18: ZeroDivisionError: division by zero"));
}

TEST(WithoutPythonTest, CppCompilesAndPythonSaysWhatToInstall) {
  const char* before = std::getenv("KERNELGATE_PYTHON");
  const std::string usual = before == nullptr ? "" : before;
  setenv("KERNELGATE_PYTHON", "/nonexistent/python", 1);
  const Compiler compiler = TestCompiler(Must(FindTarget("sm_90a")));
  const Task& task = TestTask("histogram");
  const auto run = [&](const Source& source) {
    return RunCompileGate(compiler, task, SourceSet(source), {task.TimedProblem(0)});
  };
  EXPECT_FALSE(Must(run({Edited(kHistogram), "test.cu"})).finding);
  const absl::Status status = run({PythonHistogram(), "test.py"}).status();
  setenv("KERNELGATE_PYTHON", usual.c_str(), 1);
  EXPECT_TRUE(absl::IsFailedPrecondition(status));
  EXPECT_THAT(std::string(status.message()), HasSubstr("run kernelgate-get-python"));
}

}  // namespace
}  // namespace kernelgate
