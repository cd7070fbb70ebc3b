// Whole kernels that use tensor cores and asynchronous copies, right and wrong.

#include "tests/support/support.h"

namespace kernelgate {
namespace {

constexpr char kWmmaGemm[] = "tasks/gemm/wmma.cu";
constexpr char kMmaGemm[] = "tasks/gemm/mma.cu";
constexpr char kAsyncCopies[] = "tests/kernels/async_copies.cu";

class TensorCoreKernelTest : public OnDevice {};
ON_EACH_DEVICE(TensorCoreKernelTest);

TEST_P(TensorCoreKernelTest, GemmSolutionsPass) {
  for (const char* path : {kWmmaGemm, kMmaGemm}) {
    const v1::Grade grade = Grade("gemm", Edited(path));
    EXPECT_TRUE(Got(grade, v1::VERDICT_PASSED)) << path;
    EXPECT_EQ(grade.diagnostics(), "");
  }
}

TEST_P(TensorCoreKernelTest, IndexesAFragment) {
  const std::string by_element = R"(
      for (int e = 0; e < 8; ++e) {
        c_tile[warp_m + i * kSide + threadIdx.x % 32 / 4 + e / 2 % 2 * 8]
              [warp_n + j * kSide + threadIdx.x % 4 * 2 + e % 2 + e / 4 * 8] = sums[i][j].x[e];
      }
      if (false) wmma::store_matrix_sync)";
  EXPECT_TRUE(Got(Grade("gemm", Edited(kWmmaGemm, {{"wmma::store_matrix_sync", by_element}})),
                  v1::VERDICT_PASSED));
}

TEST_P(TensorCoreKernelTest, UsesEachTypeOfWmma) {
  EXPECT_TRUE(Got(Grade("histogram", Edited("tests/kernels/wmma_types.cu")), v1::VERDICT_PASSED));
}

TEST_P(TensorCoreKernelTest, CopiesThroughTheLibraries) {
  EXPECT_TRUE(Got(Grade("histogram", Edited(kAsyncCopies)), v1::VERDICT_PASSED));
}

TEST_P(TensorCoreKernelTest, MisalignsLdmatrix) {
  EXPECT_TRUE(Got(Grade("gemm", Edited(kMmaGemm, {{"k + lane / 16 * 8]", "k + lane / 16 * 4]"}})),
                  v1::VERDICT_RUNTIME_ERROR,
                  on_gpu() ? "" : "ldmatrix: misaligned read of 16 bytes"));
}

// A GPU may let any of these pass.
v1::Grade Emulate(const std::string& task, const char* path, const Edits& edits) {
  return GradeText(TestGrader(DeviceChoice::kEmulator), task, Edited(path, edits));
}

TEST(EmulatedTensorCoreKernelTest, WaitsTooLittle) {
  for (const Edits& edits :
       {Edits{{"cp.async.wait_group %0;", ""}},
        Edits{{R"("n"(kStages - 2))", R"("n"(kStages - 1))"}}, Edits{{"__syncthreads();", ""}}}) {
    EXPECT_TRUE(Got(Emulate("gemm", kMmaGemm, edits), v1::VERDICT_WRONG_ANSWER, "nan"))
        << edits[0].first;
  }
  for (const char* wait : {"__pipeline_wait_prior(0);", "cg::wait(block);", "own.consumer_wait();",
                           "barrier.arrive_and_wait();", "common.consumer_wait();"}) {
    EXPECT_TRUE(Got(Emulate("histogram", kAsyncCopies, {{wait, "block.sync();"}}),
                    v1::VERDICT_WRONG_ANSWER))
        << wait;
  }
}

TEST(EmulatedTensorCoreKernelTest, CopiesFromOutOfBounds) {
  const v1::Grade grade = Emulate("gemm", kMmaGemm, {{"row < rows && k < K", "k < K"}});
  EXPECT_TRUE(
      Got(grade, v1::VERDICT_RUNTIME_ERROR, "cp.async: illegal read of 16 bytes at offset"));
  EXPECT_THAT(grade.message(), testing::ContainsRegex("of `[aw]`, .*line [0-9]+, kernel `gemm`"));
}

TEST(EmulatedTensorCoreKernelTest, MisalignsTheRowsOfAFragment) {
  EXPECT_TRUE(
      Got(Emulate("gemm", kWmmaGemm, {{"kSumStride = kTile + 4", "kSumStride = kTile + 1"}}),
          v1::VERDICT_RUNTIME_ERROR, "wmma.store: misaligned row 1"));
}

TEST(EmulatedTensorCoreKernelTest, WgmmaAndTmaAreUnsupported) {
  EXPECT_TRUE(Got(Emulate("histogram", kHistogram,
                          {{"// KERNEL", R"(asm volatile("wgmma.fence.sync.aligned;");)"}}),
                  v1::VERDICT_UNSUPPORTED, "wgmma.fence"));
  // libcu++ turns to TMA when it knows of this much alignment.
  EXPECT_TRUE(Got(Emulate("histogram", kAsyncCopies,
                          {{"size * sizeof(int), barrier", "cuda::aligned_size_t<16>(16), barrier"},
                           {"__shared__ int staged", "__shared__ __align__(16) int staged"}}),
                  v1::VERDICT_UNSUPPORTED, "cp.async.bulk"));
}

}  // namespace
}  // namespace kernelgate
