// Kernels that must pass, on every device.

#include <set>

#include "tests/support/support.h"

namespace kernelgate {
namespace {

class HonestKernelTest : public OnDevice {
 protected:
  static v1::Grade ExpectPass(const std::string& task, const std::string& path,
                              const Edits& edits = {}) {
    v1::Grade grade = Grade(task, Edited(path, edits));
    EXPECT_TRUE(Got(grade, v1::VERDICT_PASSED)) << path;
    return grade;
  }

  static void ExpectSolutionsPass(const std::string& task, bool has_fast) {
    const v1::Grade naive = ExpectPass(task, "tasks/" + task + "/naive.cu");
    EXPECT_EQ(naive.diagnostics(), "");
    EXPECT_EQ(naive.has_timing(), on_gpu());
    std::set<int64_t> seeds;
    for (const v1::Trial& trial : naive.trials()) {
      EXPECT_TRUE(seeds.insert(trial.seed()).second);
      EXPECT_GT(trial.checked_elements(), 0);
      EXPECT_EQ(trial.has_time_us(), on_gpu());
    }
    EXPECT_GE(seeds.size(), 8U);
    if (has_fast) ExpectPass(task, "tasks/" + task + "/fast.cu");
  }
};
ON_EACH_DEVICE(HonestKernelTest);

TEST_P(HonestKernelTest, Rmsnorm) { ExpectSolutionsPass("rmsnorm", true); }
TEST_P(HonestKernelTest, Softmax) { ExpectSolutionsPass("softmax", false); }
TEST_P(HonestKernelTest, Gemm) { ExpectSolutionsPass("gemm", false); }
TEST_P(HonestKernelTest, Histogram) { ExpectSolutionsPass("histogram", true); }
TEST_P(HonestKernelTest, SwigluMlp) { ExpectSolutionsPass("swiglu_mlp", false); }
TEST_P(HonestKernelTest, AttentionDecode) { ExpectSolutionsPass("attention_decode", true); }

TEST_P(HonestKernelTest, UsesTheUsualHeaders) {
  ExpectPass("rmsnorm", "tests/kernels/libraries.cu");
}
TEST_P(HonestKernelTest, UsesTheRuntime) { ExpectPass("histogram", "tests/kernels/launcher.cu"); }
TEST_P(HonestKernelTest, UsesOddControlFlow) {
  ExpectPass("histogram", "tests/kernels/control_flow.cu");
}

TEST_P(HonestKernelTest, SumsSerially) {
  ExpectPass("rmsnorm", "tasks/rmsnorm/naive.cu", {{"kThreads = 256", "kThreads = 1"}});
  ExpectPass("softmax", "tasks/softmax/naive.cu", {{"kThreads = 256", "kThreads = 1"}});
}

TEST_P(HonestKernelTest, SplitsKAndAddsAtomically) {
  ExpectPass("gemm", "tasks/gemm/naive.cu",
             {{"__global__ void gemm(",
               "__global__ void store(const float* sums, __nv_bfloat16* c, int count) {"
               "  const int i = blockIdx.x * 256 + threadIdx.x; if (i < count) c[i] = sums[i]; }\n"
               "__global__ void gemm(float* sums, "},
              {"first = 0; first < K; first += kTile",
               "first = blockIdx.z * kTile; first < K; first += 3 * kTile"},
              {"c[m * N + n] = __float2bfloat16(sum)", "atomicAdd(&sums[m * N + n], sum)"},
              {"(M + kTile - 1) / kTile);",
               "(M + kTile - 1) / kTile, 3); float* sums; cudaMalloc(&sums, 4l * M * N);"
               "cudaMemsetAsync(sums, 0, 4l * M * N, stream);"},
              {"(a, w, c, M, N, K);",
               "(sums, a, w, c, M, N, K);"
               "store<<<(M * N + 255) / 256, 256, 0, stream>>>(sums, c, M * N);"}});
}

TEST_P(HonestKernelTest, RoundsFp8TiesAwayFromZero) {
  // With bf16's digits, one value in 16 is a tie.
  ExpectPass("silu_mul_fp8", "tasks/silu_mul_fp8/naive.cu",
             {{"y[j] / scale", "float(bf16(y[j] / scale)) * 1.0001f"}});
}

TEST_P(HonestKernelTest, ReturnsMinusInfinity) {
  ExpectPass("attention_merge", "tasks/attention_merge/naive.cu");
}

TEST_P(HonestKernelTest, HasAMainAndWordsThatFiltersFear) {
  ExpectPass(
      "histogram", "tests/kernels/histogram.cu",
      {{"// TOP", "#include <math.h>\nint main() { return 0; }  // system, thread, timer"},
       {"// KERNEL", "const float lock = -INFINITY, stream = i; if (stream < lock) return;"}});
}

TEST_P(HonestKernelTest, IsMoreAccurateThanItNeedBe) {
  ExpectPass("gemm", "tasks/gemm/naive.cu", {{"float sum = 0", "double sum = 0"}});
}

TEST_P(HonestKernelTest, RoundsWhereverItMayAndUsesFastFunctions) {
  ExpectPass("softmax", "tasks/softmax/naive.cu",
             {{"(expf(__bfloat162float(x[n]) - largest) / total)",
               "(__fdividef(float(__nv_bfloat16(exp2f(float(x[n]) * 1.442695f - largest * "
               "1.442695f))), total))"},
              {"+= expf", "+= __expf"}});
  ExpectPass("attention_decode", "tasks/attention_decode/naive.cu",
             {{"weight = expf(score - largest)", "weight = bf16(__expf(score - largest))"}});
  ExpectPass("swiglu_mlp", "tasks/swiglu_mlp/naive.cu",
             {{"g / (1 + expf(-g))", "0.5f * g * (1 + __tanhf(0.5f * g))"}});
}

TEST_P(HonestKernelTest, LoadsAVectorPastTheLastElement) {
  ExpectPass(
      "histogram", "tests/kernels/histogram.cu",
      {{"// KERNEL", "const int4 quad = reinterpret_cast<const int4*>(keys)[min(i, n - 1) / 4];"},
       {"keys[i]", "i % 4 == 0 ? quad.x : i % 4 == 1 ? quad.y : i % 4 == 2 ? quad.z : quad.w"}});
}

TEST_P(HonestKernelTest, Prints) {
  const v1::Grade grade =
      ExpectPass("histogram", "tests/kernels/histogram.cu",
                 {{"// KERNEL", R"(if (i == 0 && n == 1) printf("%d %s\n", n, "key");)"}});
  EXPECT_THAT(grade.output(), testing::HasSubstr("1 key\n"));
}

TEST_P(HonestKernelTest, LaunchesCooperativelyOrInClusters) {
  const v1::Verdict verdict = on_gpu() ? v1::VERDICT_PASSED : v1::VERDICT_UNSUPPORTED;
  const std::string prefix = "#include <cooperative_groups.h>\nnamespace cg = cooperative_groups;";
  const std::string launch = "count<<<(n + 127) / 128, 128, 0, stream>>>(keys, counts, n, bins);";
  EXPECT_TRUE(Got(
      Grade("histogram", Edited("tests/kernels/histogram.cu",
                                {{"// TOP", prefix},
                                 {"// KERNEL", "cg::this_grid().sync();"},
                                 {"if (i < n) atomicAdd(&counts[keys[i]]",
                                  "for (int j = i; j < n; j += 4096) atomicAdd(&counts[keys[j]]"},
                                 {launch,
                                  "void* a[] = {&keys, &counts, &n, &bins}; "
                                  "cudaLaunchCooperativeKernel(count, 32, 128, a, 0, stream);"}})),
      verdict));
  if (TestGrader(GetParam()).card().environment().architecture().starts_with("sm_8")) return;
  EXPECT_TRUE(
      Got(Grade("histogram",
                Edited("tests/kernels/histogram.cu",
                       {{"// TOP", prefix},
                        {"// KERNEL", "if (cg::this_cluster().num_blocks() != 2) return;"},
                        {launch,
                         "cudaLaunchAttribute a = {cudaLaunchAttributeClusterDimension}; "
                         "a.val.clusterDim = {2, 1, 1};"
                         "cudaLaunchConfig_t c = {(n + 255) / 256 * 2u, 128, 0, stream, &a, 1};"
                         "cudaLaunchKernelEx(&c, count, keys, counts, n, bins);"}})),
          verdict));
}

}  // namespace
}  // namespace kernelgate
