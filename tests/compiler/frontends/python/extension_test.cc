// Answers in Python that use load_inline.

#include "absl/strings/str_cat.h"
#include "compiler/frontends/python/load_inline/flags.h"
#include "graders/gates/compile_gate.h"
#include "tests/support/hidden_headers.h"
#include "tests/support/python_support.h"

namespace kernelgate {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

// It has no header of PyTorch's, so that even the second try is quick. `cuda` starts on line 4.
std::string BareExtension(const std::string& cuda, const std::string& options = "") {
  return absl::StrCat(R"python(import ctypes
from torch.utils.cpp_extension import load_inline
SOURCE = r"""
)python",
                      cuda, R"python("""
path = load_inline("bare", "", SOURCE, no_implicit_headers=True, is_python_module=False, )python",
                      options, R"python()
def solve(y):
    ctypes.PyDLL(path).run(ctypes.c_void_p(y.new_empty(64).data_ptr()))
)python");
}

constexpr char kExportedRun[] =
    "extern \"C\" __attribute__((visibility(\"default\"))) void run(int* p) ";

class PythonAnswerExtensionTest : public testing::Test {
 protected:
  void SetUp() override { RequirePythonAnswers(); }

  static Grader& Emulator() { return TestGrader(DeviceChoice::kEmulator); }

  static Build Compile(const std::string& python, const std::string& route = kAutomaticRoute) {
    const Task& task = TestTask("rmsnorm");
    return Must(RunCompileGate(Emulator().card().compiler(), task, SourceSet({python, "test.py"}),
                               {task.MakeProblem({64, 64}, "")}, {}, route));
  }

  static testing::AssertionResult Fails(const std::string& python, v1::Verdict verdict,
                                        const std::string& words) {
    const Build build = Compile(python);
    v1::Grade grade;
    grade.set_verdict(build.finding ? build.finding->verdict() : v1::VERDICT_PASSED);
    if (build.finding) grade.set_message(build.finding->message());
    return Got(grade, verdict, words);
  }
};

TEST_F(PythonAnswerExtensionTest, PassesATrial) {
  const std::string probes = absl::StrCat("_sources='''", ProbesForHiddenHeaders(), "''' + ");
  const std::string answer =
      Edited("tasks/rmsnorm/load_inline.py",
             {{"cpp_sources=", "cpp" + probes}, {"cuda_sources=", "cuda" + probes}});
  EXPECT_TRUE(Got(TryOnce(Emulator(), "rmsnorm", {8, 264}, answer), v1::VERDICT_PASSED));
}

// The real header takes a minute, so this is the only test that has it.
TEST_F(PythonAnswerExtensionTest, BothHeadersGiveOnePlan) {
  const std::string answer = Edited("tests/kernels/extension_vocabulary.py", {});
  const Build small = Compile(answer + "assert '/small/' in extension.__file__\n");
  ASSERT_FALSE(small.finding) << small.finding->message() << small.compilation.diagnostics;
  const Build real = Compile(answer + "assert '/real/' in extension.__file__\n", kStrictRoute);
  ASSERT_FALSE(real.finding) << real.finding->message() << real.compilation.diagnostics;

  const ipc::Plan& plan = small.planned_problems[0].plan;
  EXPECT_EQ(plan.DebugString(), real.planned_problems[0].plan.DebugString());
  EXPECT_THAT(plan.failed_calls(), HasSubstr("a memset of 17 bytes runs past the end"));
  EXPECT_EQ(plan.variables_size(), 1);
  // The real header also brings variables of libcu++'s, which nothing uses.
  for (int i = 0; i < small.compilation.code.modules_size(); ++i) {
    ipc::Symbols of_small = small.compilation.code.modules(i).symbols();
    ipc::Symbols of_real = real.compilation.code.modules(i).symbols();
    of_small.clear_variables();
    of_real.clear_variables();
    EXPECT_EQ(of_small.DebugString(), of_real.DebugString());
  }
}

TEST_F(PythonAnswerExtensionTest, WhatTheSmallHeaderLacksIsBuiltWithTheRealOne) {
  const Build build = Compile(R"python(from torch.utils.cpp_extension import load_inline
lacking = load_inline("lacking", "#include <Python.h>", no_implicit_headers=True, is_python_module=False)
def solve(y): assert "/real/" in lacking
)python");
  EXPECT_FALSE(build.finding) << build.finding->message();
  EXPECT_THAT(build.compilation.diagnostics, HasSubstr("lacking took the real torch/extension.h"));
}

TEST_F(PythonAnswerExtensionTest, ACompileErrorNamesTheAnswersLine) {
  EXPECT_TRUE(Fails(BareExtension("__global__ void k(int* p) {\n  *p = lost;\n}\n"),
                    v1::VERDICT_COMPILE_ERROR,
                    "test.py:5: error: identifier \"lost\" is undefined\n    *p = lost;"));
  EXPECT_TRUE(Fails(R"python(from torch.utils.cpp_extension import load_inline
first = "int one() { return 1; }"
second = f"""int two() {{
  int sum = {1 + 1};
  return sum + lost;
}}"""
load_inline("pieces", [first, second], no_implicit_headers=True)
)python",
                    v1::VERDICT_COMPILE_ERROR, "test.py:5: error: 'lost' was not declared"));
}

TEST_F(PythonAnswerExtensionTest, TheCompilerReadsNothingOfTheServers) {
  const TempDir folder = Must(TempDir::Create());
  ASSERT_OK(WriteFile(folder.path() / "secret", "hunter2\n"));
  const Build build =
      Compile(BareExtension(absl::StrCat("#include \"", folder.path().string(), "/secret\"\n"),
                            absl::StrCat("extra_include_paths=['", folder.path().string(), "']")));
  ASSERT_TRUE(build.finding);
  EXPECT_THAT(build.finding->message(), HasSubstr("Permission denied"));
  EXPECT_THAT(build.compilation.diagnostics, Not(HasSubstr("hunter2")));
}

TEST_F(PythonAnswerExtensionTest, WhatCannotBeRecordedIsNamed) {
  const auto running = [](const std::string& body) {
    return BareExtension(absl::StrCat("#include <cublas_v2.h>\n#include <pthread.h>\n",
                                      kExportedRun, "{ ", body, " }\n"));
  };
  EXPECT_TRUE(Fails(running("cublasSgemm(p);"), v1::VERDICT_COMPILE_ERROR,
                    "a BLAS library cannot be called"));
  EXPECT_TRUE(Fails(running("cudaMallocManaged(&p, 4);"), v1::VERDICT_UNSUPPORTED,
                    "test.py:10: cudaMallocManaged cannot be recorded"));
  EXPECT_TRUE(Fails(running("*p = 1;"), v1::VERDICT_LAUNCH_ERROR,
                    "test.py:10: host code touches device memory"));
  EXPECT_TRUE(Fails(running("pthread_t t; pthread_create(&t, 0, [](void* q) { cudaMemset(q, 0, 4); "
                            "return q; }, p); pthread_join(t, 0);"),
                    v1::VERDICT_UNSUPPORTED, "a thread that C++ has started"));
  EXPECT_TRUE(Fails(BareExtension("", "extra_cuda_cflags=['--run']"), v1::VERDICT_UNSUPPORTED,
                    "extra_cuda_cflags may not have `-run`"));
}

TEST(ExtensionFlagsTest, OnlyKnownSpellingsReachACompiler) {
  const python::ExtensionFlags flags =
      Must(python::ExtensionFlags::ForNvcc({"-O3",
                                            "-use_fast_math",
                                            "-gencode",
                                            "arch=compute_80,code=sm_80",
                                            "-Xcompiler",
                                            "-fplugin=x",
                                            "-I/etc",
                                            "-lineinfo",
                                            "-lcublas",
                                            "-DA",
                                            "-D",
                                            "B=c=d",
                                            "-UE",
                                            "--std=c++20",
                                            "--fmad",
                                            "false",
                                            "-maxrregcount=064",
                                            "-Xptxas=-v,-O2",
                                            "--ptxas-options",
                                            "-dlcm=cg"}));
  EXPECT_EQ(flags.macros, "#define A 1\n#define B c=d\n#undef E\n");
  EXPECT_EQ(flags.standard, "-std=c++20");
  EXPECT_THAT(flags.nvcc, ElementsAre("--use_fast_math", "--fmad=false"));
  EXPECT_THAT(flags.ptxas, ElementsAre("--fmad=false", "-maxrregcount=64", "-O2", "-dlcm=cg"));
  for (const char* refused :
       {"--options-file=x", "-include", "other.cu", "-Xptxas=-o,x", "-rdc=true", "-std=c++17 -run",
        "-maxrregcount=1 -run", "--ftz=true -run"}) {
    EXPECT_FALSE(python::ExtensionFlags::ForNvcc({refused}).ok()) << refused;
  }
}

}  // namespace
}  // namespace kernelgate
