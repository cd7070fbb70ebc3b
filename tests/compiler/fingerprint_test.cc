// An answer that is compiled and recorded again gets the fingerprint that it had.

#include "graders/gates/fingerprint.h"

#include <string>

#include "tests/support/routes.h"

namespace kernelgate {
namespace {

// Gives `count` a struct with padding after each of its first two members.
Edits WithPaddedParameter(const std::string& before, const std::string& argument) {
  return {{"// TOP", "struct Step { char size; int unused; char spare; long long first; };"},
          {"int n, int bins) {", "int n, Step step) {"},
          {"[keys[i]], 1)", "[keys[i + step.first]], step.size)"},
          {"// SOLVE", before},
          {"(keys, counts, n, bins);", "(keys, counts, n, " + argument + ");"}};
}

class FingerprintTest : public OnRoute {
 protected:
  // Each call has a compiler of its own, so nothing comes from a cache.
  static std::string FingerprintOf(const std::string& text) {
    const Build build = Gate(text);
    EXPECT_TRUE(Found(build, v1::VERDICT_PASSED));
    return Fingerprint(build.compilation.code, build.planned_problems);
  }

  static void ExpectRepeats(const std::string& text) {
    EXPECT_EQ(FingerprintOf(text), FingerprintOf("// Again.\n" + text));
  }
};
ON_EACH_ROUTE(FingerprintTest);

TEST_P(FingerprintTest, RepeatsForAPlainFile) { ExpectRepeats(Edited(kHistogram)); }

TEST_P(FingerprintTest, RepeatsForVariablesStreamsAndStructs) {
  ExpectRepeats(Edited(for_amd() ? "tests/kernels/launcher.hip" : "tests/kernels/launcher.cu"));
}

TEST_P(FingerprintTest, IgnoresPaddingButNotMembers) {
  const auto with = [](const char* step) {
    return Edited(kHistogram, WithPaddedParameter("", step));
  };
  const std::string first = FingerprintOf(with("Step{1, 0, 0, 0}"));
  EXPECT_EQ(FingerprintOf(with("Step{1, 0, 0, 0}")), first);
  EXPECT_NE(FingerprintOf(with("Step{1, 0, 1, 0}")), first);
}

TEST_P(FingerprintTest, RepeatsWhereTheLauncherLeavesBytesUnset) {
  Edits edits =
      WithPaddedParameter("Upload(stream); Step* heap = new Step; heap->size = 1;", "*heap");
  // The frame of UploadOnce lies on what cudaMalloc has left.
  edits.emplace_back("extern", R"(
      __constant__ Step table[64];
      __attribute__((noinline)) void UploadOnce(cudaStream_t stream) {
        Step steps[64];
        for (Step& step : steps) step.size = 1;
        cudaMemcpyToSymbolAsync(table, steps, sizeof steps, 0, cudaMemcpyHostToDevice, stream);
      }
      void Upload(cudaStream_t stream) {
        void* scratch;
        cudaMalloc(&scratch, 4);
        UploadOnce(stream);
      }
      extern)");
  ExpectRepeats(Edited(kHistogram, edits));
}

}  // namespace
}  // namespace kernelgate
