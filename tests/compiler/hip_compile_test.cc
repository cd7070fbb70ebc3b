// The hipRTC route, with the real toolchains. Nothing here runs AMD machine code.

#include <cstdlib>

#include "absl/strings/str_cat.h"
#include "absl/strings/substitute.h"
#include "compiler/binary/elf.h"
#include "compiler/frontends/hip/toolchain.h"
#include "compiler/record/occupancy.h"
#include "compiler/targets.h"
#include "devices/hip/chips.h"
#include "devices/hip/rocm.h"
#include "graders/problems/problems.h"
#include "graders/reference/cuda/reference_source.h"
#include "tests/support/hidden_headers.h"
#include "tests/support/hip_support.h"

namespace kernelgate {
namespace {

constexpr char kRocmHome[] = "KERNELGATE_ROCM_HOME";
constexpr char kPortableHistogram[] = "tasks/histogram/portable.hip";

// Each target gets the oldest ROCm that knows it, so that a machine with two tests both.
class HiprtcTest : public testing::TestWithParam<std::string> {
 protected:
  void SetUp() override {
    std::optional<hip::Rocm> oldest;
    for (const hip::Rocm& rocm : hip::Rocm::FindAll(TestInstallation())) {
      if (rocm.major < hip::Chip::Find(GetParam())->first_rocm) continue;
      if (!oldest || rocm.major < oldest->major) oldest = rocm;
    }
    if (oldest) setenv(kRocmHome, oldest->root.c_str(), 1);
    const auto found = hip::RtcToolchain::Find(TestInstallation(), GetParam());
    const absl::Status status =
        found.ok() ? hip::Clang::Find(found->root).status() : found.status();
    // It names the targets that must not be skipped. "1" is gfx90a.
    const std::string required(absl::NullSafeStringView(std::getenv("KERNELGATE_REQUIRE_HIPRTC")));
    const bool needed =
        required == "1" ? GetParam() == "gfx90a" : required.find(GetParam()) != required.npos;
    if (!status.ok() && !needed) GTEST_SKIP() << status;
    ASSERT_OK(status);
  }
  void TearDown() override { setenv(kRocmHome, home_.c_str(), 1); }

  Build Gate(const std::string& task_name, const std::string& text, size_t shapes = 1) const {
    const Task& task = TestTask(task_name);
    std::vector<v1::Problem> problems = DrawProblems(task, false, 1).secret;
    problems.resize(shapes);
    return Must(RunCompileGate(compiler_, task, SourceSet({text, "test.hip"}), problems));
  }
  Build Histogram(const Edits& edits) const { return Gate("histogram", Edited(kHistogram, edits)); }

  static testing::AssertionResult Found(const Build& build, v1::Verdict verdict,
                                        const std::string& words = "") {
    v1::Grade grade;
    grade.set_verdict(build.finding ? build.finding->verdict() : v1::VERDICT_PASSED);
    if (build.finding) grade.set_message(build.finding->message());
    return Got(grade, verdict, words) << build.compilation.diagnostics;
  }

  // Half of the tasks, so that two processors share the work. Most of a naive solution's time goes
  // to headers, so for gfx942 they are compiled as one file.
  void ExpectTasksCompile(int half) const {
    int index = 0;
    std::string together;
    for (const auto& [name, task] : TestCatalog().tasks()) {
      if (index++ % 2 != half) continue;
      const Compilation reference = Must(compiler_.CompileTrusted(ReferenceSource(task)));
      for (const auto& stage : task.definition.stages()) {
        EXPECT_TRUE(
            reference.code.modules(0).symbols().kernels().contains("kg_stage_" + stage.name()))
            << name;
      }
      if (GetParam() == "gfx942") {
        absl::SubstituteAndAppend(&together,
                                  "#define solve solve_$0\nnamespace of_$0 {\n$1}\n#undef solve\n",
                                  name, task.naive_source);
        continue;
      }
      const Build naive = Gate(name, task.naive_source);
      ASSERT_TRUE(Found(naive, v1::VERDICT_PASSED)) << name;
      EXPECT_EQ(naive.compilation.diagnostics, "") << name;
      EXPECT_GT(naive.planned_problems[0].plan.steps_size(), 0) << name;
    }
    EXPECT_GE(index, 54);
    if (together.empty()) return;
    const Build all = Histogram({{"// TOP", together}});
    EXPECT_TRUE(Found(all, v1::VERDICT_PASSED));
    EXPECT_GT(all.compilation.code.modules(0).symbols().kernels().size(), 27U);
  }

  const std::string home_ = std::string(absl::NullSafeStringView(std::getenv(kRocmHome)));
  const ipc::Target target_ = Must(FindTarget(GetParam()));
  const Compiler compiler_ = TestCompiler(target_);
};
INSTANTIATE_TEST_SUITE_P(For, HiprtcTest, testing::Values("gfx90a", "gfx942"),
                         [](const auto& test) { return test.param; });

TEST_P(HiprtcTest, CompilesTheEvenTasks) { ExpectTasksCompile(0); }
TEST_P(HiprtcTest, CompilesTheOddTasks) { ExpectTasksCompile(1); }

TEST_P(HiprtcTest, CompilesTheHistogramForItsTarget) {
  const Build build = Gate("histogram", Edited(kPortableHistogram));
  ASSERT_TRUE(Found(build, v1::VERDICT_PASSED));
  EXPECT_EQ(build.compilation.route, "hiprtc");
  EXPECT_THAT(build.compilation.compiler, testing::StartsWith("hipRTC "));
  const ipc::Module& code = build.compilation.code.modules(0);
  EXPECT_NE(elf::SectionOf(code.cubin(), ".note").find("amdhsa--" + GetParam()), std::string::npos);
  EXPECT_FALSE(code.has_variables());
  const ipc::Plan::Launch& launch = build.planned_problems[0].plan.steps(1).launch();
  const ipc::Kernel& kernel = code.symbols().kernels().at(launch.kernel());
  ASSERT_EQ(kernel.parameters_size(), 5);  // And none of the hidden ones.
  EXPECT_EQ(kernel.parameters(4).offset(), 24U);
  EXPECT_EQ(launch.parameters().size(), 28U);
  EXPECT_GT(kernel.registers(), 0U);
}

TEST_P(HiprtcTest, ReportsResourcesAndVariables) {
  const Build build = Histogram({{"// TOP", R"(
    static __device__ int unseen[4];
    extern "C" __global__ __launch_bounds__(256) __attribute__((amdgpu_num_vgpr(16)))
    void heavy(volatile int* p) {
      __shared__ int tile[100];
      int held[64];
      for (int i = 0; i < 64; ++i) held[i] = p[threadIdx.x + i];
      tile[threadIdx.x] = ++unseen[threadIdx.x];
      __syncthreads();
      for (int i = 0; i < 64; ++i) p[threadIdx.x + i] = held[i] + tile[i];
    })"}});
  ASSERT_TRUE(Found(build, v1::VERDICT_PASSED));
  const ipc::Kernel& kernel = build.compilation.code.modules(0).symbols().kernels().at("heavy");
  EXPECT_EQ(kernel.max_threads(), 256U);
  EXPECT_EQ(kernel.static_shared_bytes(), 400U);
  EXPECT_GT(kernel.spill_bytes(), 0U);
  EXPECT_GT(kernel.local_bytes(), 0U);
  EXPECT_TRUE(build.compilation.code.modules(0).has_variables());
}

TEST_P(HiprtcTest, TrustedCodeHasNoFusedMultiplyAddsAndNoOtherPtx) {
  const auto machine_code = [this](const char* pragma) {
    const std::string text =
        absl::StrCat("__global__ void k(float* p) {\n", pragma, "\np[0] = p[1] * p[2] + p[3]; }");
    return std::string(elf::SectionOf(
        Must(compiler_.CompileTrusted({text, "k.cu"})).code.modules(0).cubin(), ".text"));
  };
  const std::string plain = machine_code("");
  EXPECT_EQ(plain, machine_code("#pragma clang fp contract(off)"));
  EXPECT_NE(plain, machine_code("#pragma clang fp contract(fast)"));
  EXPECT_THAT(compiler_
                  .CompileTrusted(
                      {R"(__global__ void k(float x) { asm("sin.approx.f32 %0, %0;" : "+f"(x)); })",
                       "k.cu"})
                  .status()
                  .ToString(),
              testing::HasSubstr("PTX does not compile"));
  EXPECT_TRUE(Must(compiler_.CompileTrusted({Edited("references/harness.cu"), "harness.cu"}))
                  .code.modules(0)
                  .symbols()
                  .kernels()
                  .contains("kg_compare"));
  EXPECT_TRUE(Must(compiler_.CompileTrusted(StandInSource(TestTask("silu_mul"))))
                  .code.modules(0)
                  .has_variables());
}

TEST_P(HiprtcTest, ErrorsAreTheAuthorsAndTheJailHolds) {
  constexpr v1::Verdict kError = v1::VERDICT_COMPILE_ERROR;
  EXPECT_TRUE(Found(Histogram({{"// KERNEL", "oops;"}}), kError, "test.hip:8:"));
  const Build wrong = Histogram({{"int bins, cudaStream_t", "long bins, hipStream_t"}});
  ASSERT_TRUE(Found(wrong, kError));
  EXPECT_THAT(wrong.finding->message(), testing::StartsWith("solve has the wrong signature"));
  EXPECT_TRUE(Found(Histogram({{"// KERNEL", R"(asm volatile("v_no_such_thing");)"}}), kError));
  EXPECT_TRUE(Found(
      Histogram({{"// TOP", "extern __device__ int elsewhere;"}, {"// KERNEL", "n += elsewhere;"}}),
      kError, "elsewhere"));
  EXPECT_TRUE(Found(Histogram({{"// TOP", "#include <hipcub/hipcub.hpp>"},
                               {"// KERNEL", "hipcub::WarpReduce<int> r;"}}),
                    v1::VERDICT_UNSUPPORTED, "hipcub"));

  const TempDir folder = Must(TempDir::Create());
  ASSERT_OK(WriteFile(folder.path() / "secret.h", "// Nothing wrong in here.\n"));
  EXPECT_TRUE(
      Found(Histogram({{"// TOP", "#include \"" + (folder.path() / "secret.h").string() + "\""}}),
            kError, "Permission denied"));
}

TEST_P(HiprtcTest, TakesHipsSpellingsAndTheLibrary) {
  EXPECT_TRUE(Found(Gate("rmsnorm", Edited("tests/kernels/rmsnorm.hip")), v1::VERDICT_PASSED));
  const Build build = Gate("rmsnorm", R"(
    #include <hip/hip_bf16.h>
    #include <hip/hip_bfloat16.h>
    #include <hip/hip_fp16.h>
    #include <hip/hip_runtime.h>
    #include <algorithm>
    #include <string>
    using Floats = float __attribute__((ext_vector_type(4)));
    template <auto kScale>
    static __global__ void k(const hip_bfloat16* x, __hip_bfloat16* y) {
      const float a = std::max(std::tanh(float(x[0])), __shfl_down(__bfloat162float(x[1] * x[2]), 32));
      const Floats b = __builtin_amdgcn_mfma_f32_16x16x4f32(a, a, Floats{}, 0, 0, 0);
      y[0] = __float2bfloat16(__shfl_xor_sync(~0ull, b[0], 32) * kScale + __half2float(__float2half(a)));
    }
    extern "C" void solve(const hip_bfloat16* x, const __hip_bfloat16* w, __hip_bfloat16* y, int M,
                          int N, float eps, hipStream_t stream) {
      hipDeviceProp_t card;
      int grid = 0, block = 0;
      (void)hipGetDeviceProperties(&card, 0);
      (void)hipOccupancyMaxPotentialBlockSize(&grid, &block, k<2>);
      k<2><<<dim3(grid, card.warpSize, std::string(card.gcnArchName) == "gfx942" ? 2 : 1), block, 0, stream>>>(x, y);
    })");
  ASSERT_TRUE(Found(build, v1::VERDICT_PASSED));
  const ipc::Plan::Launch& launch = build.planned_problems[0].plan.steps(0).launch();
  EXPECT_EQ(launch.block().x(), 1024U);
  EXPECT_EQ(launch.grid().x(), GetParam() == "gfx942" ? 608U : 220U);
  EXPECT_EQ(launch.grid().y(), 64U);
  EXPECT_EQ(launch.grid().z(), GetParam() == "gfx942" ? 2U : 1U);
}

// The plans are those for the AMD target. The kernels are the same text as PTX, on the test double.
TEST_P(HiprtcTest, PlansGiveRightAnswersOnTheDouble) {
  const std::string text = Edited("tests/kernels/launcher.hip");
  const Build amd = Gate("histogram", text, 8);
  ASSERT_TRUE(Found(amd, v1::VERDICT_PASSED));
  EXPECT_EQ(amd.compilation.code.modules(0).symbols().variables().at("second_half"), 4U * 4096);

  const size_t first = text.find("struct Slice");
  const std::string kernels = text.substr(first, text.find("// LAUNCHER") - first) +
                              "template __global__ void tally(Slice, int*);";
  const std::unique_ptr<Grader> grader = GraderOnDouble("hip-6-3-" + GetParam());
  ipc::Code code = amd.compilation.code;
  code.mutable_modules(0)->set_ptx(
      Must(grader->card().compiler().CompileTrusted({kernels, "twin.cu"})).code.modules(0).ptx());
  const Card::Session session = Must(grader->card().Begin(TestTask("histogram"), code));
  Trials trials;
  EXPECT_TRUE(Must(RunCorrectnessGate(*session, amd.planned_problems, {}, trials)))
      << trials.rbegin()->message();
  EXPECT_EQ(trials.size(), 8);
}

TEST_P(HiprtcTest, NarrowTypesRoundAsNvidiasDo) {
  // Every bf16, and the floats that lie just beside it and halfway to the next.
  const std::string text = Edited(
      kHistogram, {{"// TOP", "#include <cuda_bf16.h>\n#include <cuda_fp8.h>\n#include <cstring>"},
                   {"// SOLVE", R"(
    unsigned long long hash = 0;
    for (unsigned i = 0; i < 4u << 16; ++i) {
      const unsigned low[] = {0, 1, 0x8000, 0xffff}, word = i / 4 << 16 | low[i % 4];
      float value;
      memcpy(&value, &word, 4);
      if (value != value) continue;
      const float results[] = {float(__nv_fp8_e4m3(value)), float(__nv_bfloat16(value))};
      unsigned long long both;
      memcpy(&both, results, 8);
      hash = (hash ^ both ^ both >> 29) * 0x100000001b3;
    }
    void* place;
    cudaMalloc(&place, 8);
    cudaMemcpy(place, &hash, 8, cudaMemcpyHostToDevice);)"}});
  const Build amd = Gate("histogram", text);
  ASSERT_TRUE(Found(amd, v1::VERDICT_PASSED));
  const ipc::Target hopper = Must(FindTarget("sm_90a"));
  const Build nvidia = Must(RunCompileGate(compiler_.For(TestSandbox(), hopper),
                                           TestTask("histogram"), SourceSet({text, "a.cu"}),
                                           {amd.planned_problems[0].problem}, {}, "nvcc"));
  ASSERT_TRUE(Found(nvidia, v1::VERDICT_PASSED));
  EXPECT_EQ(amd.planned_problems[0].plan.steps(0).copy().data().size(), 8U);
  EXPECT_EQ(amd.planned_problems[0].plan.steps(0).copy().data(),
            nvidia.planned_problems[0].plan.steps(0).copy().data());
}

TEST_P(HiprtcTest, AMissingOrBrokenToolchainIsNoVerdict) {
  const Task& task = TestTask("histogram");
  const auto compile = [&task](const Compiler& compiler) {
    return RunCompileGate(compiler, task, SourceSet({task.naive_source, "a.cu"}), {}).status();
  };
  // Without the CUDA headers, hipRTC refuses every source.
  Toolchain broken = Must(Toolchain::Find(TestInstallation()));
  broken.include = "/no/such/folder";
  EXPECT_THAT(compile(Compiler(TestSandbox(), broken, TestInstallation(), target_)).ToString(),
              testing::StartsWith("INTERNAL: hipRTC does not work here"));
  setenv(kRocmHome, "/no/such/folder", 1);
  EXPECT_THAT(compile(compiler_).ToString(),
              testing::MatchesRegex("FAILED_PRECONDITION.*scripts/setup-hip.*"));
}

TEST_P(HiprtcTest, TakesHeadersFromTheChosenToolkitAndNoneThatTheJailHides) {
  const TempDir folder = Must(TempDir::Create());
  Toolchain other = Must(Toolchain::Find(TestInstallation()));
  std::filesystem::copy(other.include / "", folder.path(),
                        std::filesystem::copy_options::recursive);
  other.include = folder.path();
  const Task& task = TestTask("histogram");
  const Compiler compiler(TestSandbox(), other, TestInstallation(), target_);
  const SourceSet source({ProbesForHiddenHeaders() + task.naive_source, "a.cu"});
  EXPECT_TRUE(Found(Must(RunCompileGate(compiler, task, source, {})), v1::VERDICT_PASSED));
}

// Opening the runtime binds every function before it looks for a card, which this jail hides.
TEST_P(HiprtcTest, TheRealRuntimeLoadsInARunner) {
  const hip::Rocm rocm = hip::Rocm::FindAll(TestInstallation()).at(0);
  sandbox::Command command = TestSandbox().JobCommand("run-hip");
  command.arguments.emplace_back("1");
  command.policy.allow_device_driver = true;
  command.policy.readable.push_back(rocm.runtime.parent_path());
  command.environment = {"LD_LIBRARY_PATH=" + rocm.runtime.parent_path().string()};
  ipc::RunnerRequest::Start start;
  start.set_driver_library(rocm.runtime);
  const bool is_old = std::pair(rocm.major, rocm.minor) < std::pair(6, 3);
  EXPECT_THAT(StartJailedRunner(TestSandbox(), command, start).status().ToString(),
              testing::HasSubstr(is_old ? "older than ROCm 6.3" : "sees no GPU"));
}

TEST(HipOccupancyTest, IsLimitedByWavesRegistersOrSharedMemory) {
  const ipc::Target target = Must(FindTarget("gfx942"));
  EXPECT_EQ(BlocksPerMultiprocessor(target, {64, 0}, 256, 0), 8);
  EXPECT_EQ(BlocksPerMultiprocessor(target, {65, 0}, 256, 0), 7);
  EXPECT_EQ(BlocksPerMultiprocessor(target, {32, 0}, 65, 0), 16);
  EXPECT_EQ(BlocksPerMultiprocessor(target, {32, 1}, 256, 16 << 10), 3);
  EXPECT_EQ(BlocksPerMultiprocessor(target, {129, 0}, 1024, 0), 0);
  EXPECT_EQ(BlocksPerMultiprocessor(target, {32, 1}, 64, 64 << 10), 0);
}

}  // namespace
}  // namespace kernelgate
