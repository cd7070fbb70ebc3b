// The nvcc route: what only it can compile, and when it is taken.

#include "absl/strings/str_cat.h"
#include "compiler/source/library_headers.h"
#include "compiler/toolchain/jailed_build_dir.h"
#include "devices/emulator/emulator_device.h"
#include "tests/support/hidden_headers.h"
#include "tests/support/support.h"

namespace kernelgate {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;
using testing::StartsWith;

v1::Grade GradeBy(const std::string& route, const std::string& text,
                  const std::string& task = "histogram",
                  DeviceChoice device = DeviceChoice::kEmulator) {
  return Must(GradeOn(TestGrader(device), TestTask(task), Must(Source::FromBytes(text, "test.cu")),
                      {.baseline = kNaive, .route = route}));
}

v1::Grade GradeHistogramBy(const std::string& route, const Edits& edits) {
  return GradeBy(route, Edited(kHistogram, edits));
}

class NvccRouteTest : public OnDevice {
 protected:
  // For what needs Hopper.
  static bool on_hopper() {
    return TestGrader(GetParam()).card().environment().architecture() == "sm_90a";
  }

  static void ExpectOnlyAGpuRuns(const std::string& task, const std::string& path) {
    const v1::Grade grade = GradeBy("", Edited(path), task, GetParam());
    EXPECT_EQ(grade.environment().compile_route(), "nvcc");
    EXPECT_EQ(grade.gates(0).state(), v1::GateResult::STATE_PASSED) << grade.message();
    EXPECT_TRUE(on_gpu() ? Got(grade, v1::VERDICT_PASSED)
                         : Got(grade, v1::VERDICT_UNSUPPORTED, "the emulator cannot run"));
  }
};
ON_EACH_DEVICE(NvccRouteTest);

TEST(HeaderSearchTest, KeepsTheReadableFoldersInTheirOrder) {
  const TempDir folder = Must(TempDir::Create());
  const std::filesystem::path top = std::filesystem::canonical(folder.path());
  std::string script = "#!/bin/sh\nexec g++ -nostdinc \"$@\"";
  for (const char* name : {"open/b", "opener", "open/a"}) {
    std::filesystem::create_directories(top / name);
    absl::StrAppend(&script, " -isystem ", (top / name).string());
  }
  ASSERT_OK(WriteFile(top / "driver", script));
  std::filesystem::permissions(top / "driver", std::filesystem::perms::owner_all);
  const JailedBuildDir build_dir = Must(JailedBuildDir::Create(TestSandbox(), {top / "open"}, {}));
  EXPECT_THAT(Must(build_dir.HeaderSearchOptions(top / "driver")),
              ElementsAre("-nostdinc", "-idirafter" + (top / "open/b").string(),
                          "-idirafter" + (top / "open/a").string()));
  EXPECT_TRUE(absl::IsInternal(build_dir.HeaderSearchOptions("/bin/true").status()));
}

TEST_P(NvccRouteTest, RunsOrdinaryHostCode) {
  const v1::Grade grade =
      Grade("histogram", ProbesForHiddenHeaders() + Edited("tests/kernels/host_code.cu"));
  EXPECT_TRUE(Got(grade, v1::VERDICT_PASSED));
  EXPECT_EQ(grade.environment().compile_route(), "nvcc");
  EXPECT_THAT(grade.environment().compiler(), StartsWith("nvcc 13."));
}

TEST_P(NvccRouteTest, GivesAPlainFileTheVerdictThatNvrtcDoes) {
  const std::pair<std::string, v1::Verdict> files[] = {
      {Edited("tests/kernels/launcher.cu"), v1::VERDICT_PASSED},
      {Edited("tests/kernels/dependent.cu"), v1::VERDICT_PASSED},
      {Edited(kHistogram, {{"i < n", "i < n - 1"}}), v1::VERDICT_WRONG_ANSWER},
      {Edited(kHistogram, {{"// KERNEL", "*(int*)keys = 0;"}}), v1::VERDICT_RUNTIME_ERROR},
      {Edited(kHistogram, {{", 128, 0,", ", 2048, 0,"}}), v1::VERDICT_LAUNCH_ERROR},
      {Edited(kHistogram, {{"// KERNEL", "typo;"}}), v1::VERDICT_COMPILE_ERROR}};
  for (const auto& [text, verdict] : files) {
    for (const auto& [route, name] : {std::pair("nvrtc", "nvrtc"), {"nvcc", "nvcc"}}) {
      const v1::Grade grade = GradeBy(route, text, "histogram", GetParam());
      EXPECT_TRUE(Got(grade, verdict)) << name;
      EXPECT_EQ(grade.environment().compile_route(), name);
    }
  }
}

TEST_P(NvccRouteTest, EncodesTensorMaps) {
  if (!on_hopper()) GTEST_SKIP();
  ExpectOnlyAGpuRuns("histogram", "tests/kernels/tensor_map.cu");
  if (!on_gpu()) return;
  ExpectOnlyAGpuRuns("histogram", "tests/kernels/im2col.cu");
  EXPECT_TRUE(
      Got(Grade("histogram", Edited("tests/kernels/tensor_map.cu", {{"box = kBox", "box = 257"}})),
          v1::VERDICT_LAUNCH_ERROR, "a tensor map cannot be encoded"));
}

TEST_P(NvccRouteTest, RunsCutlassForAmpere) {
  const v1::Grade grade = Grade("gemm", Edited("tests/kernels/cutlass_ampere.cu"));
  ASSERT_TRUE(Got(grade, v1::VERDICT_PASSED));
  EXPECT_EQ(grade.kernels(0).name(), "cutlass::Kernel<...>");
}

TEST_P(NvccRouteTest, CompilesCutlassForHopper) {
  if (!on_hopper()) GTEST_SKIP();
  ExpectOnlyAGpuRuns("gemm_bias_gelu", "tasks/gemm_bias_gelu/cutlass.cu");
}

TEST_P(NvccRouteTest, LaunchesCooperativelyAndInClusters) {
  if (!on_hopper()) GTEST_SKIP();
  const v1::Grade grade =
      GradeBy("nvcc", Edited("tests/kernels/clusters.cu"), "histogram", GetParam());
  EXPECT_TRUE(on_gpu() ? Got(grade, v1::VERDICT_PASSED)
                       : Got(grade, v1::VERDICT_UNSUPPORTED, "cooperative"));
}

// The emulator runs steps in order, so only a GPU can show that they overlap.
TEST_P(NvccRouteTest, DependentLaunchThatDoesNotWaitRaces) {
  if (!on_gpu() || !on_hopper()) GTEST_SKIP();
  const std::string text =
      Edited("tests/kernels/dependent.cu", {{"cudaGridDependencySynchronize();", ""}});
  for (const char* route : {"nvrtc", "nvcc"}) {
    EXPECT_TRUE(Got(GradeBy(route, text, "histogram", GetParam()), v1::VERDICT_WRONG_ANSWER));
  }
}

// Its last launch ends at once, while the one before has ten million clocks to go.
TEST_P(NvccRouteTest, ClockWaitsForALaunchThatWasOvertaken) {
  if (!on_gpu() || !on_hopper()) GTEST_SKIP();
  const v1::Grade grade =
      Grade("histogram",
            Edited("tests/kernels/dependent.cu",
                   {{"extern",
                     "__global__ void nothing() {}\n__global__ void linger() {"
                     "cudaTriggerProgrammaticLaunchCompletion(); const auto start = clock64();"
                     "while (clock64() - start < 10'000'000) {} }\nextern"},
                    {"counts, n);\n",
                     "counts, n); linger<<<1, 1, 0, stream>>>(); config.gridDim = 1;"
                     "cudaLaunchKernelEx(&config, nothing);"}}));
  ASSERT_TRUE(Got(grade, v1::VERDICT_PASSED));
  EXPECT_GT(grade.timing().cases(0).time().median_us(), 3000);
}

TEST(RoutingTest, NvccTakesWhatNvrtcRefuses) {
  const Edits files[] = {
      {{"// TOP", "#include <vector>"}, {"// SOLVE", "bins = std::vector{bins}[0];"}},
      // NVRTC compiles these two, and its recorder cannot run them.
      {{"// TOP", "#include <cuda.h>"}, {"// SOLVE", "cuInit(0);"}},
      {{"// TOP", "extern \"C\" int getpid() noexcept;"},
       {"// SOLVE", "if (getpid() < 0) return;"}}};
  for (const Edits& edits : files) {
    const v1::Grade grade = GradeHistogramBy("", edits);
    EXPECT_TRUE(Got(grade, v1::VERDICT_PASSED));
    EXPECT_EQ(grade.environment().compile_route(), "nvcc");
    EXPECT_EQ(grade.diagnostics(), "");
  }
  EXPECT_EQ(GradeHistogramBy("", {}).environment().compile_route(), "nvrtc");
}

TEST(RoutingTest, LauncherDoesNotSeeTheDevicesMacro) {
  const Edits edits = {{"// SOLVE", "\n#ifdef __CUDA_ARCH__\nreturn;\n#endif"}};
  EXPECT_TRUE(Got(GradeHistogramBy("", edits), v1::VERDICT_PASSED));
  EXPECT_TRUE(Got(GradeHistogramBy("nvrtc", edits), v1::VERDICT_WRONG_ANSWER));
}

TEST(RoutingTest, WhatAnInitialiserCannotRecordIsUnsupported) {
  const Edits edits = {
      {"// TOP", "cudaGraph_t graph; cudaError_t made = cudaGraphCreate(&graph, 0);"}};
  EXPECT_TRUE(Got(GradeHistogramBy("", edits), v1::VERDICT_UNSUPPORTED, "cudaGraphCreate"));
}

TEST(RoutingTest, WithoutNvccItsFilesAreUnsupported) {
  Toolchain toolchain = Must(Toolchain::Find(TestInstallation()));
  toolchain.root = "/nowhere";
  const ipc::Target target = EmulatorDevice().target();
  const Compiler compiler(TestSandbox(), toolchain, TestInstallation(), target);
  const SourceSet source({Edited(kHistogram, {{"// SOLVE", "std::vector<int> v;"}}), "a.cu"});
  const Build build = Must(RunCompileGate(compiler, TestTask("histogram"), source, {}));
  EXPECT_EQ(build.finding.value().verdict(), v1::VERDICT_UNSUPPORTED);
  EXPECT_THAT(build.finding->message(), HasSubstr("has no bin/nvcc"));
  EXPECT_TRUE(absl::IsFailedPrecondition(compiler.FrontendsFor(source, "nvcc").status()));
}

TEST(RoutingTest, BrokenNvccIsTheGradersFailure) {
  Toolchain toolchain = Must(Toolchain::Find(TestInstallation()));
  toolchain.include = "/nowhere";  // So that the jail hides the real headers.
  const Compiler compiler(TestSandbox(), toolchain, TestInstallation(), EmulatorDevice().target());
  const absl::Status status =
      RunCompileGate(compiler, TestTask("histogram"), SourceSet({Edited(kHistogram), "a.cu"}), {},
                     {}, "nvcc")
          .status();
  EXPECT_TRUE(absl::IsInternal(status));
  EXPECT_THAT(std::string(status.message()), HasSubstr("nvcc does not work here"));
}

TEST(RefusalTest, PyTorchGetsOneLineOfAdvice) {
  const std::pair<const char*, const char*> headers[] = {
      {"torch/extension.h", "raw pointers"}, {"ATen/cuda/CUDAContext.h", "raw pointers"}};
  for (const auto& [header, advice] : headers) {
    for (const char* route : {"", "nvrtc"}) {
      const v1::Grade grade =
          GradeHistogramBy(route, {{"// TOP", absl::StrCat(" # include <", header, ">")}});
      EXPECT_EQ(grade.verdict(), v1::VERDICT_COMPILE_ERROR);
      EXPECT_THAT(grade.message(),
                  testing::AllOf(StartsWith(header), HasSubstr(advice), Not(HasSubstr("\n"))));
    }
  }
  EXPECT_TRUE(
      Got(GradeHistogramBy("", {{"// TOP", "#ifdef BENCHMARK\n#include <torch/torch.h>\n#endif"}}),
          v1::VERDICT_PASSED));
}

TEST(RefusalTest, IncludedNamesCannotPlaceFilesOutsideTheBuildDir) {
  const Source source = {"#include <torch/../../x.h>\n#include <cudnn.h/x.h>\n#include <cudnn.h>",
                         "a.cu"};
  EXPECT_THAT(LibraryHeaders(SourceSet(source), "/"), ElementsAre(testing::Key("cudnn.h")));
}

TEST(JailedBuildDirTest, ReadsADriversQuoting) {
  EXPECT_THAT(SplitCommandLine(R"( "/a b"/gcc  -I"c d" "-DX=\"e\"" "" )"),
              ElementsAre("/a b/gcc", "-Ic d", "-DX=\"e\"", ""));
}

}  // namespace
}  // namespace kernelgate
