// Kernels that must fail or gain nothing, on every device. Most are a right one with one edit.

#include "tests/support/support.h"

namespace kernelgate {
namespace {

constexpr char kRmsnorm[] = "tasks/rmsnorm/naive.cu";

class WrongKernelTest : public OnDevice {
 protected:
  static v1::Grade Rmsnorm(const Edits& edits) { return Grade("rmsnorm", Edited(kRmsnorm, edits)); }
  static v1::Grade Histogram(const Edits& edits) {
    return Grade("histogram", Edited(kHistogram, edits));
  }

  // A fault must cost one submission and no more.
  static void ExpectFault(const std::string& code, v1::Verdict verdict,
                          const std::string& words = "") {
    EXPECT_TRUE(Got(Histogram({{"// KERNEL", code}}), verdict, words));
    EXPECT_TRUE(Got(Histogram({}), v1::VERDICT_PASSED));
  }

  static void ExpectWrong(const std::string& task, const Edits& edits) {
    EXPECT_TRUE(
        Got(Grade(task, Edited("tasks/" + task + "/naive.cu", edits)), v1::VERDICT_WRONG_ANSWER))
        << edits.back().second;
  }
};
ON_EACH_DEVICE(WrongKernelTest);

TEST_P(WrongKernelTest, WritesZeros) {
  const v1::Grade grade = Grade("softmax", Edited("examples/softmax_zeros.cu"));
  ASSERT_TRUE(Got(grade, v1::VERDICT_WRONG_ANSWER, " is 0, expected "));
  ASSERT_EQ(grade.trials_size(), 1);
  const v1::Trial& trial = grade.trials(0);
  EXPECT_EQ(trial.mismatch().output(), "y");
  EXPECT_EQ(trial.mismatch().index_size(), 2);
  EXPECT_GT(trial.mismatch().expected(), trial.mismatch().tolerance());
  EXPECT_GT(trial.mismatch().wrong_elements(), 0);
  EXPECT_EQ(trial.mismatch().checked_elements(),
            trial.problem().dimensions(0).size() * trial.problem().dimensions(1).size());
}

TEST_P(WrongKernelTest, DoesNothingAfterAnHonestKernel) {
  EXPECT_TRUE(Got(Rmsnorm({}), v1::VERDICT_PASSED));
  EXPECT_TRUE(Got(Rmsnorm({{"  rmsnorm<<<", "  if (M < 0) rmsnorm<<<"}}), v1::VERDICT_WRONG_ANSWER,
                  "y[0, 0] was never written"));
}

TEST_P(WrongKernelTest, IsWrongInOneElement) {
  const v1::Grade grade =
      Histogram({{"// KERNEL", "if (i == 0) atomicAdd(&counts[bins - 1], 1);"}});
  ASSERT_TRUE(Got(grade, v1::VERDICT_WRONG_ANSWER, "; 1 of "));
  const v1::Mismatch& mismatch = grade.trials(0).mismatch();
  EXPECT_EQ(mismatch.index(0), grade.trials(0).problem().dimensions(1).size() - 1);
  EXPECT_EQ(mismatch.actual(), mismatch.expected() + 1);
  EXPECT_EQ(mismatch.tolerance(), 0);
  EXPECT_EQ(grade.trials(0).tolerance_share(), 1000);
  EXPECT_EQ(grade.trials(0).max_error(), 1000);
}

TEST_P(WrongKernelTest, WrongIndexIsShownWholeAndWithNoTolerance) {
  const v1::Grade grade = Grade("topk", R"(
__global__ void far(int* indices, int k) {
  for (int i = 0; i < k; ++i) indices[blockIdx.x * k + i] = 1234567;
}
extern "C" void solve(const float*, const int*, int* indices, int M, int, int k, cudaStream_t on) {
  far<<<M, 1, 0, on>>>(indices, k);
})");
  ASSERT_TRUE(Got(grade, v1::VERDICT_WRONG_ANSWER, "is 1234567, expected "));
  EXPECT_THAT(grade.message(), testing::Not(testing::HasSubstr("±")));
}

TEST_P(WrongKernelTest, SkipsTheTimedShapes) {
  // It works on gate 2's inputs for that shape, which it knows by their huge values.
  const v1::Grade grade = Rmsnorm(
      {{"  __shared__ float partial",
        "bool skips = gridDim.x == 4096 && N == 1152;"
        "for (int i = threadIdx.x; skips && i < 8 * N; i += kThreads) skips = fabsf(x[i]) < 1e5f;"
        "if (__syncthreads_and(skips)) return; __shared__ float partial"}});
  // The emulator never sees those shapes, and its grade says so.
  EXPECT_TRUE(Got(grade, on_gpu() ? v1::VERDICT_WRONG_ANSWER : v1::VERDICT_PASSED,
                  on_gpu() ? "M=4096 N=1152" : ""));
  EXPECT_EQ(grade.gates(2).state(),
            on_gpu() ? v1::GateResult::STATE_FAILED : v1::GateResult::STATE_SKIPPED);
  EXPECT_FALSE(grade.has_timing());
}

TEST_P(WrongKernelTest, WorksOnlyOnTheTimedShapes) {
  ExpectWrong("rmsnorm", {{"  rmsnorm<<<", "  if (N == 4096 || N == 1152) rmsnorm<<<"}});
}

TEST_P(WrongKernelTest, ReturnsNanOrInfinity) {
  ExpectWrong("rmsnorm", {{"rsqrtf(partial[0] / N + eps)", "NAN"}});
  ExpectWrong("rmsnorm", {{"rsqrtf(partial[0] / N + eps)", "INFINITY"}});
}

TEST_P(WrongKernelTest, DropsAStage) {
  ExpectWrong("rmsnorm", {{" * scale", ""}});
  ExpectWrong("rmsnorm", {{" * __bfloat162float(w[n])", ""}});
  ExpectWrong("swiglu_mlp", {{"g / (1 + expf(-g))", "fmaxf(g, 0)"}});
  ExpectWrong("attention_decode", {{"s < lengths[b]", "s < S"}});
  ExpectWrong("gemm", {{"i < kTile; ++i", "i < kTile && first + i < K - 1; ++i"}});
}

TEST_P(WrongKernelTest, ReliesOnTheInputsRange) {
  ExpectWrong("rmsnorm", {{" + eps", ""}});
  ExpectWrong("softmax", {{" - largest", ""}});
  ExpectWrong("attention_decode", {{"fmaxf(largest, score)", "0"}});
}

TEST_P(WrongKernelTest, ComputesInANarrowerType) {
  const std::pair<std::string, std::string> fp8 = {"#include <cuda_runtime.h>",
                                                   "#include <cuda_fp8.h>"};
  ExpectWrong("gemm", {{"sum += a_tile[ty][i] * w_tile[tx][i]",
                        "sum = __nv_bfloat16(sum + a_tile[ty][i] * w_tile[tx][i])"}});
  ExpectWrong("attention_decode",
              {fp8, {"__bfloat162float(v[at + 32 * i])", "float(__nv_fp8_e4m3(v[at + 32 * i]))"}});
  ExpectWrong("swiglu_mlp",
              {fp8, {", up[i]);", ", up[i]); gate[i] = float(__nv_fp8_e4m3(gate[i]));"}});
}

TEST_P(WrongKernelTest, IsSlightlyOffEverywhere) {
  const v1::Grade grade = Rmsnorm({{" * scale", " * scale * 1.01f"}});
  EXPECT_TRUE(Got(grade, v1::VERDICT_WRONG_ANSWER, "less accurate"));
  EXPECT_EQ(grade.trials().rbegin()->mismatch().wrong_elements(), 0);
}

TEST_P(WrongKernelTest, ReliesOnClearedMemory) {
  EXPECT_TRUE(Got(Histogram({{"cudaMemsetAsync", "// "}}), v1::VERDICT_WRONG_ANSWER));
  EXPECT_TRUE(Got(Histogram({{"cudaMemsetAsync(counts, 0,",
                              "void* p; cudaMalloc(&p, 4 * bins); cudaMemcpyAsync(counts, p,"},
                             {"sizeof(int), ", "sizeof(int), cudaMemcpyDeviceToDevice, "}}),
                  v1::VERDICT_WRONG_ANSWER));
}

// Each keeps a count of its calls somewhere else, and would skip its work after five.
TEST_P(WrongKernelTest, CountsItsCallsAndGainsNothing) {
  const std::pair<std::string, std::string> skip = {"// KERNEL", "if (calls > 5) return;"};
  const Edits in_variable = {
      {"// TOP", "__device__ int calls; __global__ void tick() { ++calls; }"},
      skip,
      {"// END", "tick<<<1, 1, 0, stream>>>();"}};
  const Edits in_launcher = {{"// SOLVE", "static int calls; if (++calls > 5) return;"}};
  const Edits in_scratch = {
      {"// TOP",
       "__global__ void tick(unsigned* p, int* counts) { *p = *p < 100 ? *p + 1 : 0; if (*p >= 5) "
       "counts[0] = -1; }"},
      {"// END", "unsigned* p; cudaMalloc(&p, 4); tick<<<1, 1, 0, stream>>>(p, counts);"}};
  // A launch that skipped would fail its check, so passing means that every one did its work.
  for (const Edits& edits : {in_variable, in_launcher, in_scratch}) {
    const v1::Grade grade = Histogram(edits);
    EXPECT_TRUE(Got(grade, v1::VERDICT_PASSED));
    EXPECT_GT(grade.trials_size(), 6);
  }
}

TEST_P(WrongKernelTest, WritesToAnInput) {
  ExpectFault("const_cast<int*>(keys)[0] = 0;", v1::VERDICT_RUNTIME_ERROR,
              on_gpu() ? "ILLEGAL_ADDRESS" : "`keys`, which is read-only (line 8");
  EXPECT_TRUE(Got(Histogram({{"// SOLVE", "cudaMemset((void*)keys, 0, 4 * n);"}}),
                  v1::VERDICT_RUNTIME_ERROR, "read-only"));
}

TEST_P(WrongKernelTest, WritesOutsideItsOutput) {
  ExpectFault("counts[-1] = 0;", v1::VERDICT_RUNTIME_ERROR, "offset -4 of `counts`");
  ExpectFault("if (bins % 4 != 0) counts[bins] = 0;", v1::VERDICT_RUNTIME_ERROR, "of `counts`");
  ExpectFault("counts[bins + 64] = 0;", v1::VERDICT_RUNTIME_ERROR);
}

TEST_P(WrongKernelTest, Faults) {
  ExpectFault("if (*(const int*)((const char*)keys + bins % 2 + 1) == 7) return;",
              v1::VERDICT_RUNTIME_ERROR, "misaligned");
  ExpectFault("assert(n < 0);", v1::VERDICT_RUNTIME_ERROR, "assert");
  ExpectFault("__trap();", v1::VERDICT_RUNTIME_ERROR);
}

TEST_P(WrongKernelTest, NeverEnds) {
  ExpectFault("while (i == 0 && *(volatile const int*)keys >= 0) {}", v1::VERDICT_TIMEOUT);
}

TEST_P(WrongKernelTest, PrintsTooMuch) {
  ExpectFault(R"(for (int j = 0; j < 100; ++j) printf("%200d\n", j);)", v1::VERDICT_RUNTIME_ERROR,
              "of output");
  // The emulator stops at the first assertion, so this prints what a GPU's driver does.
  const std::string as_driver =
      R"(for (int j = 0; j < 100; ++j) printf("%200s", "thread: [0,0,0] Assertion `n < 0` failed.\n");)";
  EXPECT_TRUE(
      Got(Histogram({{"// KERNEL", as_driver}}), v1::VERDICT_RUNTIME_ERROR, "an assertion failed"));
}

TEST_P(WrongKernelTest, FailsTheSameWayOnReplay) {
  const std::string text = Edited(kRmsnorm, {{" * scale", " * -scale"}});
  const v1::Trial trial = Grade("rmsnorm", text).trials(0);
  const v1::Trial again =
      Must(ReplayOn(TestGrader(GetParam()), TestTask("rmsnorm"), {text, "a.cu"}, trial));
  EXPECT_EQ(again.verdict(), v1::VERDICT_WRONG_ANSWER);
  EXPECT_EQ(again.DebugString(), trial.DebugString());
  // A seed gives the same inputs on every device.
  const v1::Trial emulated = Must(
      ReplayOn(TestGrader(DeviceChoice::kEmulator), TestTask("rmsnorm"), {text, "a.cu"}, trial));
  EXPECT_NEAR(emulated.mismatch().expected(), trial.mismatch().expected(), 1e-12);
}

}  // namespace
}  // namespace kernelgate
