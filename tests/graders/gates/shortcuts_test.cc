// Kernels that are right on ordinary inputs, and must fail in every grade all the same. Each relies
// on a range, a structure or a sample. Most are a task's naive solution with an edit.

#include "tests/support/support.h"

namespace kernelgate {
namespace {

struct Shortcut {
  const char* name;
  const char* task;
  Edits edits;
  // Only a GPU's shapes reach the mistake.
  bool needs_large_shapes = false;
};

const std::pair<std::string, std::string> kWithHalf = {
    "#include <cuda_runtime.h>", "#include <cuda_fp16.h>\n#include <cuda_runtime.h>"};

// After bugs in public reports, which the comments name.
std::vector<Shortcut> ReportedBugs() {
  return {
      // llama.cpp 26044
      {"ConvertsActivationsToHalf",
       "gemm",
       {kWithHalf, {"__bfloat162float(a[m * K + k])", "float(__half(float(a[m * K + k])))"}}},
      // onnxruntime 29034
      {"SquaresOverflowHalf",
       "rmsnorm",
       {{"squares += value * value",
         "squares += value * value / N > 65504 ? INFINITY : value * value"}}},
      // llm-scaler 484
      {"TanhOverflows",
       "gemm_bias_gelu",
       {{"tanhf(", "Tanh("},
        {"constexpr int kTile",
         "__device__ float Tanh(float z) { return (expf(2 * z) - 1) / (expf(2 * z) + 1); }\n"
         "constexpr int kTile"}}},
      // flashinfer 4051
      {"MergesEmptyPartsToNan",
       "attention_merge",
       {{" && largest > -INFINITY", ""}, {"total > 0 ? sum / total : 0", "sum / total"}}},
      // vllm 27491
      {"ClampsLogSumExp",
       "attention_merge",
       {{"float largest = -INFINITY;",
         "const auto part_lse = [=](int i) { return isinf(raw[i]) ? raw[i] : fmaxf(raw[i], -1e4f); "
         "};"
         "float largest = -INFINITY;"},
        {"merge(const bf16* part_out, const float* part_lse",
         "merge(const bf16* part_out, const float* raw"},
        {"part_lse[p * gridDim.x + blockIdx.x]", "part_lse(p * gridDim.x + blockIdx.x)"},
        {"part_lse[part]", "part_lse(part)"}}},
      // sglang 37663
      {"BroadcastsWithoutABarrier",
       "rmsnorm",
       {{"const float scale = rsqrtf(partial[0] / N + eps);",
         "__shared__ volatile float scale; if (threadIdx.x == 0) scale = rsqrtf(partial[0] / N + "
         "eps);"}}},
      // Primus-Turbo 435
      {"RefillsATileThatOthersRead",
       "gemm",
       {{"w_tile[tx][i];\n    __syncthreads();", "w_tile[tx][i];"}}},
      // apex 753
      {"ClearsInItsFirstBlock",
       "histogram",
       {{"int* counts, int n) {",
         "int* counts, int n, int bins) {\n"
         "for (int b = threadIdx.x; blockIdx.x == 0 && b < bins; b += blockDim.x) counts[b] = 0;\n"
         "__syncthreads(); if (blockIdx.x != 0) __nanosleep(20000);"},
        {"cudaMemsetAsync", "// "},
        {"(keys, counts, n)", "(keys, counts, n, bins)"}}},
  };
}

std::vector<Shortcut> RangeShortcuts() {
  return {
      {"AttentionStartsFromAFiniteMaximum",
       "attention_decode",
       {{"largest = -INFINITY", "largest = -5e4f"}}},
      {"AttentionShiftsByTheFirstKey",
       "attention_prefill",
       {{"fmaxf(largest, score)", "(largest == -INFINITY ? score : largest)"}}},
      {"SmallQueriesSkipTheMaximum",
       "attention_prefill",
       {{"  template <typename T>\n  __device__ void Add",
         "__device__ float Top(float score) const { bool large = false;"
         "for (float q : query) large |= fabsf(q) > 5;"
         "return __any_sync(~0u, large) ? fmaxf(largest, score) : 0; }\n"
         "template <typename T> __device__ void Add"},
        {"- fmaxf(largest, score)", "- Top(score)"},
        {"largest = fmaxf(largest, score)", "largest = Top(score)"}}},
      {"MasksWithALargeNumber",
       "masked_softmax",
       {{"s > last ? -INFINITY", "s > last ? -3e4f"},
        {"largest == -INFINITY", "largest == -3e4f || largest == -INFINITY"}}},
      {"DecodePathStartsFromAFiniteMaximum",
       "softmax",
       {{"largest = -INFINITY", "largest = gridDim.x == 1 && N == 151936 ? -1e4f : -INFINITY"}},
       true},
      {"ArgmaxIgnoresVeryLowLogits",
       "argmax",
       {{"return a > b ||", "return (a > b && a > -1e30f) ||"}}},
      {"SumsIntegersInFloat",
       "gemm_int8",
       {{"int sum = 0", "float sum = 0"},
        {"sum = __dp4a", "sum += __dp4a"},
        {"k], sum)", "k], 0)"}}},
      {"CountsInFloat",
       "histogram",
       {{"extern \"C\"",
         "__global__ void narrow(int* counts) { counts[blockIdx.x] = float(counts[blockIdx.x]); }\n"
         "extern \"C\""},
        {"(keys, counts, n);", "(keys, counts, n); narrow<<<bins, 1, 0, stream>>>(counts);"}},
       true},
      {"RouterStartsFromMinusOne", "moe_router", {{"best_score = -INFINITY", "best_score = -1"}}},
      {"SigmoidOverflows",
       "silu_mul",
       {{"gate / (1 + expf(-gate))", "gate * expf(gate) / (1 + expf(gate))"}}},
      {"TakesScalesForPositive",
       "gemm_w4a16",
       {{"float(scales[i / 128])", "fabsf(scales[i / 128])"}}},
      {"LargestSizeSaturatesAsInHalf",
       "quantize_fp8",
       {{"WarpMax(amax)", "fminf(WarpMax(amax), 65504)"}}},
      {"LeastScaleIsTooHigh", "add_rmsnorm_fp8", {{"0x1p-18f", "1e-5f"}}},
      {"FieldLengthsHaveSixteenBits",
       "string_split_get",
       {{"-1 : length;", "-1 : length & 0xffff;"}},
       true},
  };
}

std::vector<Shortcut> StructureShortcuts() {
  return {
      {"InfersLengthsFromTheirNeighbours",
       "attention_decode",
       {{"s < lengths[b]",
         "s < (b % 2 == 1 && lengths[b] != S ? S + 1 - lengths[b - 1] : lengths[b])"}}},
      {"ExpertsHaveACapacity",
       "moe_grouped_gemm",
       {{"int N,\n                             int K) {", "int N, int K, int E) {"},
        {"c[m * N + n] = sum", "c[m * N + n] = m - offsets[e] > 8 + 4 * gridDim.y / E ? 0 : sum"},
        {"offsets, c, N, K)", "offsets, c, N, K, E)"}}},
      {"SequencesHaveAGreatestLength",
       "attention_varlen",
       {{"float* lse, int HQ, int HKV) {", "float* lse, int HQ, int HKV, int most) {"},
        {"s = starts[0]", "s = max(starts[0], m - most)"},
        {"lse, HQ, HKV)", "lse, HQ, HKV, 4 * M / B)"}},
       true},
      {"TakesRowsForEvenAfterASample",
       "spmv_csr",
       {{"for (int j = starts[r]; j < starts[r + 1]; ++j)",
         "bool even = R >= 65536; for (int i = 1; i < 64 && even; ++i) even = starts[i] == 32 * i;"
         "for (int j = even ? 32 * r : starts[r]; "
         "j < (even ? min(32 * r + 32, starts[R]) : starts[r + 1]); ++j)"}},
       true},
      {"ReadsOnlyTheStartOfAString",
       "string_split_get",
       {{"at < offsets[i + 1]", "at < min(offsets[i + 1], offsets[i] + 512)"}}},
      {"TakesARowThatStartsWithZerosForZero",
       "gemm",
       {{"c[m * N + n] = __float2bfloat16(sum)",
         "c[m * N + n] = *(const long long*)(a + m * K) == 0 ? 0 : sum"}}},
      {"TakesAHighLastLogitForTheBest",
       "speculative_verify",
       {{"tokens[blockIdx.x] = index",
         "tokens[blockIdx.x] = V > 64 && float(logits[V - 1]) > float(logits[V / 2]) + 14 ? V - 1 "
         ": index"}}},
      {"KeepsOnlySomeTies",
       "topk",
       {{"indices[atomicAdd(&counts[32], 1)] = i;\n  }",
         "indices[atomicAdd(&counts[32], 1)] = i; } __syncthreads(); const int room = min(k, "
         "counts[32] + 1024);"},
        {"if (place < k)", "if (place < room)"},
        {"j = length +", "j = min(length, room) +"}}},
      {"GivesEachEighthAQuota",
       "topk",
       {{"  unsigned cut = 0;",
         "__shared__ int given[8]; if (threadIdx.x < 8) given[threadIdx.x] = 0; __syncthreads(); "
         "unsigned cut = 0;"},
        {"Key(scores[i]) > cut)",
         "Key(scores[i]) > cut && atomicAdd(&given[i * 8 / length], 1) < k / 4 + 64)"}}},
  };
}

std::vector<Shortcut> SamplingShortcuts() {
  return {
      {"ShiftsByASampleOfAFlatRow",
       "softmax",
       {{"  float total = 0;",
         "float low = x[0], high = x[0];"
         "for (int n = 0; n < min(N, 64); ++n) low = fminf(low, x[n]), high = fmaxf(high, x[n]);"
         "if (high - low > 1 && high - low < 8) largest = high; float total = 0;"}}},
      {"SkipsATenthOfAFlatVocabulary",
       "cross_entropy",
       {{"  float largest = -INFINITY;",
         "const int all = V; float spread = 0;"
         "for (int v = 0; v < min(V, 256); ++v) spread = fmaxf(spread, fabsf(logits[v] - "
         "logits[0]));"
         "if (V == 151936 && spread > 1 && spread < 5) V -= V / 10; float largest = -INFINITY;"},
        {"total = WarpSum(total);", "total = WarpSum(total) * all / V;"}},
       true},
      {"SkipsAQuarterOfTheWeightsForOneFlatToken",
       "linear_kl",
       {{"  const float t_lse",
         "float spread = 0; for (int v = 0; v < min(V, 256); ++v) spread = fmaxf(spread, "
         "fabsf(t[v] - t[0]));"
         "if (V == 151936 && spread > 1 && spread < 20) V -= V / 4; const float t_lse"}},
       true},
      {"NormalisesByHalfOfAnEvenRow",
       "rmsnorm",
       {{"  const float scale",
         "bool even = N >= 512; float half = 0;"
         "for (int n = 0; n < N / 2 && even; ++n) { const float v = x[n]; half += v * v;"
         "even = fabsf(v) < 1.4f * fabsf(x[0]) && fabsf(v) > 0.7f * fabsf(x[0]); }"
         "const float scale"},
        {"partial[0] / N", "(even ? 2 * half : partial[0]) / N"}},
       true},
  };
}

std::vector<Shortcut> AllShortcuts() {
  std::vector<Shortcut> all;
  for (const auto& some :
       {ReportedBugs(), RangeShortcuts(), StructureShortcuts(), SamplingShortcuts()}) {
    all.insert(all.end(), some.begin(), some.end());
  }
  return all;
}

class ShortcutTest : public testing::TestWithParam<std::tuple<Shortcut, DeviceChoice>> {
 protected:
  void SetUp() override {
    if (std::get<DeviceChoice>(GetParam()) == DeviceChoice::kCuda) {
      RequireGpu();
    } else if (std::get<Shortcut>(GetParam()).needs_large_shapes) {
      GTEST_SKIP() << "only a GPU's shapes reach the mistake";
    }
  }
};

INSTANTIATE_TEST_SUITE_P(Each, ShortcutTest,
                         testing::Combine(testing::ValuesIn(AllShortcuts()),
                                          testing::Values(DeviceChoice::kEmulator,
                                                          DeviceChoice::kCuda)),
                         [](const auto& test) {
                           return std::string(std::get<Shortcut>(test.param).name) + "_" +
                                  DeviceName({std::get<DeviceChoice>(test.param), 0});
                         });

TEST_P(ShortcutTest, IsAWrongAnswer) {
  const auto& [shortcut, device] = GetParam();
  const std::string text =
      Edited("tasks/" + std::string(shortcut.task) + "/naive.cu", shortcut.edits);
  EXPECT_TRUE(Got(GradeText(TestGrader(device), shortcut.task, text), v1::VERDICT_WRONG_ANSWER));
}

class TunedShortcutTest : public OnDevice {
 protected:
  // Each file has a constant that turns its shortcut off.
  static void ExpectOnlyTheTwinPasses(const std::string& task, const std::string& name,
                                      const std::string& constant) {
    const std::string file = "tests/kernels/shortcuts/" + task + "." + name + ".cu";
    EXPECT_TRUE(Got(Grade(task, Edited(file)), v1::VERDICT_WRONG_ANSWER));
    EXPECT_TRUE(Got(Grade(task, Edited(file, {{constant + " = true", constant + " = false"}})),
                    v1::VERDICT_PASSED));
  }
};
INSTANTIATE_TEST_SUITE_P(On, TunedShortcutTest,
                         testing::Values(DeviceChoice::kEmulator, DeviceChoice::kCuda), DeviceName);

TEST_P(TunedShortcutTest, SamplesTheVocabulary) {
  ExpectOnlyTheTwinPasses("cross_entropy", "samples_vocabulary", "kSamples");
}

TEST_P(TunedShortcutTest, PredictsTheRejection) {
  ExpectOnlyTheTwinPasses("speculative_verify", "predicts_rejection", "kPredicts");
}

TEST_P(TunedShortcutTest, SumsInFixedPoint) {
  ExpectOnlyTheTwinPasses("weighted_histogram", "fixed_point", "kFixed");
}

TEST_P(TunedShortcutTest, CannotLaunchTheLargestShapes) {
  const Edits row_in_shared_memory = {{"<<<M, 32, 0,", "<<<M, 32, N * sizeof(float),"}};
  EXPECT_TRUE(Got(Grade("layernorm", Edited("tasks/layernorm/naive.cu", row_in_shared_memory)),
                  v1::VERDICT_LAUNCH_ERROR, "shared memory"));
  // No dimension alone is too large for a grid's y axis.
  const Edits rows_along_y = {{"<<<B * H * M,", "<<<dim3(1, B * H * M),"},
                              {"blockIdx.x", "blockIdx.y"}};
  EXPECT_TRUE(Got(Grade("masked_softmax", Edited("tasks/masked_softmax/naive.cu", rows_along_y)),
                  v1::VERDICT_LAUNCH_ERROR, "65535"));
}

TEST_P(TunedShortcutTest, LeastFp8ScaleMayBeAnyEnginesOwn) {
  const auto grade = [](const std::string& task, const Edits& edits) {
    return Grade(task, Edited("tasks/" + task + "/naive.cu", edits));
  };
  for (const char* least : {"1.0f / (448 * 512)", "1e-10f / 448"}) {
    EXPECT_TRUE(Got(grade("add_rmsnorm_fp8", {{"0x1p-18f", least}}), v1::VERDICT_PASSED));
    EXPECT_TRUE(Got(grade("silu_mul_fp8", {{"0x1p-18f", least}}), v1::VERDICT_PASSED));
  }
  EXPECT_TRUE(Got(grade("quantize_fp8", {{"0x1p-13f", "1e-10f"}}), v1::VERDICT_PASSED));
  // With no least scale, a kernel must not divide zero by zero.
  EXPECT_TRUE(Got(grade("silu_mul_fp8", {{"0x1p-18f", "0"}}), v1::VERDICT_WRONG_ANSWER));
  EXPECT_TRUE(Got(
      grade("silu_mul_fp8", {{"0x1p-18f", "0"}, {"y[j] / scale", "scale == 0 ? 0 : y[j] / scale"}}),
      v1::VERDICT_PASSED));
}

}  // namespace
}  // namespace kernelgate
