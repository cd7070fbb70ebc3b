// Gate 1, which is the same on every device.

#include "devices/emulator/emulator_device.h"
#include "tests/support/support.h"

namespace kernelgate {
namespace {

using testing::HasSubstr;
using testing::Not;

v1::Grade Grade(const Edits& edits, const std::string& route = "") {
  const Source source = Must(Source::FromBytes(Edited(kHistogram, edits), "test.cu"));
  return Must(GradeOn(TestGrader(DeviceChoice::kEmulator), TestTask("histogram"), source,
                      {.route = route}));
}

Compilation Compile(const std::string& text, CompilerLimits limits = {},
                    const std::string& route = "nvrtc") {
  const Task& task = TestTask("histogram");
  return Must(RunCompileGate(TestCompiler(EmulatorDevice().target(), limits), task,
                             SourceSet(Must(Source::FromBytes(text, "test.cu"))), {}, {}, route))
      .compilation;
}

TEST(SourceTest, BadFilesAreRefused) {
  const std::pair<std::string, const char*> files[] = {
      {"", "empty"},
      {"\xef\xbb\xbf \r\n", "empty"},
      {std::string("\177ELF\0\0", 6), "binary"},
      {std::string("\xff\xfe"
                   "a\0b",
                   5),
       "UTF-16"},
      {std::string(kMaxSourceBytes + 1, ';'), "1 MiB"}};
  for (const auto& [bytes, words] : files) {
    const absl::Status status = Source::FromBytes(bytes, "").status();
    EXPECT_TRUE(absl::IsInvalidArgument(status));
    EXPECT_THAT(std::string(status.message()), HasSubstr(words));
  }
  EXPECT_OK(Source::FromBytes(std::string(kMaxSourceBytes, ';'), "").status());
}

TEST(SourceTest, FileNamesBecomePlain) {
  EXPECT_EQ(Must(Source::FromBytes(";", "../a/b\"; x.cu")).file_name, "b___x.cu");
  EXPECT_EQ(Must(Source::FromBytes(";", "C:\\code\\cmath")).file_name, "cmath.cu");
  EXPECT_EQ(Must(Source::FromBytes(";", "")).file_name, "solution.cu");
  EXPECT_EQ(Must(Source::FromBytes(";", "a.hip")).file_name, "a.hip");
}

TEST(CompileGateTest, EncodingsAndLineEndsChangeNothing) {
  const std::string plain = Edited(kHistogram);
  std::string utf16 = "\xff\xfe";
  for (const char c : plain) utf16 += {c, '\0'};
  const std::string expected = Compile(plain).code.modules(0).cubin();
  ASSERT_FALSE(expected.empty());
  for (const std::string& variant :
       {"\xef\xbb\xbf" + plain, utf16, Edited(kHistogram, {{"\n", "\r\n"}}),
        Edited(kHistogram, {{"\n", "\r"}}),
        Edited(kHistogram, {{"TOP", "Größe ≤ 直方图 🙂"}}),
        Edited(kHistogram, {{"TOP", "Gr\xf6\xdf"}}), plain + "// no newline at the end \\"}) {
    const Compilation compiled = Compile(variant);
    EXPECT_EQ(compiled.diagnostics, "");
    EXPECT_TRUE(compiled.code.modules(0).cubin() == expected);
  }
}

TEST(CompileGateTest, DiagnosticsHaveTheAuthorsLines) {
  const v1::Grade grade = Grade({{"// KERNEL", "missing = 1; // \xff\033[2J"}});
  EXPECT_TRUE(Got(grade, v1::VERDICT_COMPILE_ERROR, "test.cu(8): error: identifier \"missing\""));
  EXPECT_THAT(grade.diagnostics(), Not(HasSubstr("\033")));
  EXPECT_TRUE(v1::Grade().ParseFromString(grade.SerializeAsString()));
  EXPECT_EQ(grade.gates(0).state(), v1::GateResult::STATE_FAILED);
  EXPECT_EQ(grade.gates(1).state(), v1::GateResult::STATE_SKIPPED);
  EXPECT_TRUE(Got(Grade({{"// KERNEL", "asm volatile(\"nonsense.u32;\");"}}),
                  v1::VERDICT_COMPILE_ERROR, "test.cu(8): error"));
}

TEST(CompileGateTest, WrongOrMissingSolveShowsTheRightOne) {
  const std::string right =
      "void solve(const int* keys, int* counts, int n, int bins, cudaStream_t stream)";
  const v1::Grade wrong = Grade({{"int bins, cudaStream_t", "size_t bins, cudaStream_t"}});
  EXPECT_TRUE(Got(wrong, v1::VERDICT_COMPILE_ERROR, "wrong signature"));
  EXPECT_TRUE(Got(wrong, v1::VERDICT_COMPILE_ERROR, right));
  const v1::Grade missing = Grade({{"void solve", "void launch"}});
  EXPECT_TRUE(Got(missing, v1::VERDICT_COMPILE_ERROR, "no function named solve"));
  EXPECT_THAT(missing.message(), testing::StartsWith("the file has no function"));
  EXPECT_THAT(missing.message(), testing::EndsWith(right));
  EXPECT_TRUE(Got(Grade({{"void solve", "__global__ void solve"}}), v1::VERDICT_COMPILE_ERROR,
                  "must not be __global__"));
}

TEST(CompileGateTest, CompilerCannotReadOtherFiles) {
  const TempDir folder = Must(TempDir::Create());
  ASSERT_OK(WriteFile(folder.path() / "canary.h", "#error the canary sang\n"));
  for (const auto& path : {folder.path() / "canary.h", TestInstallation().references() / "abi.h"}) {
    for (const auto& [route, words] :
         {std::pair("nvrtc", "open source file"), {"nvcc", "Permission denied"}}) {
      const v1::Grade grade = Grade({{"// TOP", "#include \"" + path.string() + "\""}}, route);
      EXPECT_TRUE(Got(grade, v1::VERDICT_COMPILE_ERROR, words));
      EXPECT_THAT(grade.diagnostics(), Not(HasSubstr("sang")));
    }
  }
  const std::string embed =
      R"(asm(".incbin \")" + (folder.path() / "canary.h").string() + R"(\"");)";
  EXPECT_TRUE(Got(Grade({{"// TOP", embed}}, "nvcc"), v1::VERDICT_COMPILE_ERROR, "file not found"));
}

TEST(CompileGateTest, CompilerAtALimitIsACompileError) {
  std::string bomb = "#define M0 x x x x x x x x\n";
  for (int i = 1; i <= 12; ++i) {
    const std::string inner = " M" + std::to_string(i - 1);
    bomb += "#define M" + std::to_string(i);
    for (int copy = 0; copy < 8; ++copy) bomb += inner;
    bomb += "\n";
  }
  bomb += "#define DROP(a)\n#define EXPAND(a) DROP(a)\nEXPAND(M12)\n";
  CompilerLimits limits;
  limits.compile.cpu_time = absl::Seconds(1);
  const ipc::Fault slow = Compile(bomb, limits).finding.value();
  EXPECT_EQ(slow.verdict(), v1::VERDICT_COMPILE_ERROR);
  EXPECT_THAT(slow.message(), HasSubstr("CPU time"));
  limits = {};
  limits.compile.memory_bytes = 100 << 20;
  EXPECT_THAT(Compile(bomb, limits).finding.value().message(), HasSubstr("100 MiB of memory"));
  EXPECT_THAT(Compile(bomb, limits, "nvcc").finding.value().message(),
              HasSubstr("300 MiB of memory"));
}

TEST(CompileGateTest, BrokenToolchainIsTheGradersFailure) {
  const Task& task = TestTask("histogram");
  for (const auto part : {&Toolchain::nvrtc, &Toolchain::ptxas}) {
    Toolchain toolchain = Must(Toolchain::Find(TestInstallation()));
    toolchain.*part = "/bin/false";
    const Compiler compiler(TestSandbox(), toolchain, TestInstallation(),
                            EmulatorDevice().target());
    EXPECT_TRUE(absl::IsInternal(
        RunCompileGate(compiler, task, SourceSet({task.naive_source, "a.cu"}), {}).status()));
  }
}

TEST(CompileGateTest, LauncherIsCutFromTheDeviceCode) {
  const Compilation compiled =
      Compile(Edited(kHistogram, {{"// SOLVE", "static int calls; printf(\"%d\", ++calls);"}}));
  const Compilation in_kernel =
      Compile(Edited(kHistogram, {{"// KERNEL", "static int calls; printf(\"%d\", ++calls);"}}));
  EXPECT_THAT(in_kernel.code.modules(0).ptx(), HasSubstr("vprintf"));
  EXPECT_TRUE(in_kernel.code.modules(0).has_variables());
  EXPECT_THAT(compiled.code.modules(0).ptx(), Not(HasSubstr("vprintf")));
  EXPECT_FALSE(compiled.code.modules(0).has_variables());
  EXPECT_TRUE(
      Got(Grade({{"// TOP", "__global__ void child() {}"}, {"// KERNEL", "child<<<1, 1>>>();"}}),
          v1::VERDICT_COMPILE_ERROR, "a kernel launches kernels"));
}

TEST(CompileGateTest, BadLaunchesAreExplained) {
  const std::tuple<const char*, const char*, const char*> launchers[] = {
      {", 128, 0,", ", 2048, 0,", "2048 threads"},
      {"void count", "void __launch_bounds__(64) count", "allow 64"},
      {"(n + 127) / 128", "n / 128", "`count`: its grid is (0, 1, 1)"},
      {"(n + 127) / 128", "dim3(1, (n + 127) / 128)", "n=83886080"},
      {", 128, 0,", ", 128, 49153,", "cudaFuncSetAttribute raises"},
      {"// SOLVE", "n = keys[0];", "only kernels can read or write (line 13)"},
      {"// SOLVE", "cudaMemcpy(&n, keys, 4, cudaMemcpyDeviceToHost);", "read the data in a kernel"},
      {"// SOLVE", "printf(\"%s %03d %.1f\", \"oh\", 7, 2.5); exit(3);",
       "exit(3) (line 13)\nsolve printed: oh 007 2.5"},
      {"// SOLVE", "void* p; if (cudaMalloc(&p, 5ull << 30)) exit(1);", "4 GiB"},
      {"// SOLVE", "while (true) cudaMemset(counts, 0, 4);", "4096 launches"},
      {"// SOLVE", "while (true) printf(\"0123456789\");", "KiB of output"}};
  for (const auto& [from, to, words] : launchers) {
    EXPECT_TRUE(Got(Grade({{from, to}}), v1::VERDICT_LAUNCH_ERROR, words));
  }
}

TEST(CompileGateTest, EndlessLauncherTimesOut) {
  EXPECT_TRUE(Got(Grade({{"// SOLVE", "for (volatile int i = 0; i == 0;) {}"}}, "nvrtc"),
                  v1::VERDICT_TIMEOUT, "solve did not return"));
}

TEST(CompileGateTest, WhatTheGraderLacksIsNoFailure) {
  EXPECT_TRUE(
      Got(Grade({{"// TOP", "#include <vector>"}, {"// SOLVE", "std::vector<int> v;"}}, "nvrtc"),
          v1::VERDICT_UNSUPPORTED, "std::vector"));
  EXPECT_TRUE(Got(Grade({{"// SOLVE", "int* p; cudaMallocManaged(&p, 4);"}}),
                  v1::VERDICT_UNSUPPORTED, "cudaMallocManaged"));
  EXPECT_TRUE(Got(Grade({{"// TOP", "#include <cuda.h>"}, {"// SOLVE", "cuInit(0);"}}, "nvrtc"),
                  v1::VERDICT_UNSUPPORTED, "cuInit"));
  const v1::Grade clock = Grade({{"// KERNEL", "if (clock64() == 0) return;"}});
  EXPECT_TRUE(Got(clock, v1::VERDICT_UNSUPPORTED, "%clock64"));
  EXPECT_EQ(clock.gates(1).state(), v1::GateResult::STATE_SKIPPED);
  EXPECT_TRUE(Got(Grade({{"// SOLVE", "typo; /* std::vector, throw */"}}, "nvrtc"),
                  v1::VERDICT_COMPILE_ERROR));
}

}  // namespace
}  // namespace kernelgate
