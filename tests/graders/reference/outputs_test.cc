// The kinds of output that need more than a tolerance: ties, state, codes and masks. Each kernel
// is a naive solution with an edit, and so owes nothing to the reference.

#include "tests/support/support.h"

namespace kernelgate {
namespace {

class OutputTest : public OnDevice {
 protected:
  static v1::Grade Edit(const std::string& task, const Edits& edits) {
    const Task& found = TestTask(task);
    const std::string text = Edited("tasks/" + task + "/naive.cu", edits);
    return Must(GradeOn(TestGrader(GetParam()), found, {text, "test.cu"}, {.baseline = kNaive}));
  }
  static void ExpectRight(const std::string& task, const Edits& edits) {
    EXPECT_TRUE(Got(Edit(task, edits), v1::VERDICT_PASSED)) << edits.back().second;
  }
  static void ExpectWrong(const std::string& task, const Edits& edits, const std::string& words) {
    EXPECT_TRUE(Got(Edit(task, edits), v1::VERDICT_WRONG_ANSWER, words)) << edits.back().second;
  }
};
ON_EACH_DEVICE(OutputTest);

TEST_P(OutputTest, RoutingTakesAnyOrderAndAnyOfATie) {
  ExpectRight("moe_router", {{"score <= best_score", "score < best_score"},
                             {"experts[j] = best", "experts[top_k - 1 - j] = best"}});
}

TEST_P(OutputTest, RoutingRefusesRepeatsStraysAndWeightsOutOfStep) {
  ExpectWrong("moe_router", {{"taken[best / 32] |= ", "taken[best / 32] |= 0 & "}}, "experts[");
  ExpectWrong("moe_router",
              {{"  for (int j = 0; j < top_k; ++j)\n    weights",
                "  for (int j = 0; j < top_k; experts[j++] += 1 << 30)\n    weights"}},
              "experts[");
  ExpectWrong("moe_router", {{"weights[m * top_k + j]", "weights[m * top_k + top_k - 1 - j]"}},
              "weights[");
}

TEST_P(OutputTest, TopKRefusesANearMissAndMissingPadding) {
  ExpectWrong("topk",
              {{"return bits >> 31 ? ~bits : bits | 0x80000000;",
                "return (bits >> 31 ? ~bits : bits | 0x80000000) >> 4;"}},
              "indices[");
  ExpectWrong("topk", {{"indices[j] = -1", "indices[j] = 0"}}, "expected -1");
}

TEST_P(OutputTest, ArgmaxWantsTheFirstOfATieAndNan) {
  ExpectWrong("argmax", {{"index < other_index", "index > other_index"}}, "tokens[");
  ExpectWrong("argmax", {{" || (isnan(a) && !isnan(b))", ""}}, "tokens[");
}

TEST_P(OutputTest, StateMustBeUpdatedAndTheRestKept) {
  ExpectWrong("rope_kv_append", {{"  append<<<", "  if (M < 0) append<<<"}}, "k_cache[");
  ExpectWrong("rope_kv_append",
              {{"  rotate<<<",
                "  cudaMemsetAsync(v_cache, 0, 256 * pages * HKV * page_size, stream); rotate<<<"}},
              "v_cache[");
  ExpectWrong("gated_delta_step",
              {{"float(q[i]) * state[i * DV];",
                "float(q[i]) * state[i * DV]; state[i * DV] = bf16(state[i * DV]);"}},
              "state");
}

TEST_P(OutputTest, CodesAreJudgedAgainstTheSubmittedScale) {
  ExpectRight("silu_mul_fp8", {{"WarpMax(largest)", "float(bf16(WarpMax(largest)))"}});
  ExpectWrong("silu_mul_fp8", {{"/ 448", "/ 400"}}, "scales");
  ExpectWrong("silu_mul_fp8", {{"y[j] / scale", "0.96f * y[j] / scale"}}, "q");
}

TEST_P(OutputTest, MaskedRowsHaveTheirStatedValues) {
  ExpectWrong("masked_softmax", {{"largest == -INFINITY ? 0 : ", ""}}, "nan, expected 0");
  ExpectWrong("attention_merge",
              {{"= largest + logf(total)", "= fmaxf(largest + logf(total), -3e38f)"}},
              "expected -inf");
}

}  // namespace
}  // namespace kernelgate
