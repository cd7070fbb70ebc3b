// The headers that a submission may include, on each route.

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "tests/support/routes.h"

namespace kernelgate {
namespace {

std::string IncludeLines(const std::vector<std::string>& names) {
  std::string lines;
  for (const std::string& name : names) absl::StrAppend(&lines, "#include <", name, ">\n");
  return lines;
}

class HeadersTest : public OnRoute {};
ON_EACH_ROUTE(HeadersTest);

// Between them, the two orders put each header both before and after each other one.
TEST_P(HeadersTest, ComeInAnyOrder) {
  std::vector<std::string> names = {"hip/hip_runtime.h",
                                    "hip/hip_runtime_api.h",
                                    "hip/hip_vector_types.h",
                                    "hip/hip_fp16.h",
                                    "hip/hip_bf16.h",
                                    "hip/hip_bfloat16.h",
                                    "hip/hip_fp8.h",
                                    "hip/hip_cooperative_groups.h",
                                    "hipcub/hipcub.hpp",
                                    "cuda_runtime.h",
                                    "cuda_runtime_api.h",
                                    "cuda.h",
                                    "cuda_fp16.h",
                                    "cuda_bf16.h",
                                    "cuda_fp8.h",
                                    "cooperative_groups.h",
                                    "cub/cub.cuh",
                                    "mma.h",
                                    "device_launch_parameters.h",
                                    "cublas_v2.h",
                                    "cudnn.h",
                                    "hipblas/hipblas.h",
                                    "algorithm",
                                    "array",
                                    "bit",
                                    "iostream",
                                    "limits",
                                    "tuple",
                                    "type_traits",
                                    "utility"};
  if (!for_amd()) {
    names.insert(names.end(), {"cooperative_groups/reduce.h", "cuda_pipeline.h", "cuda/pipeline",
                               "cuda/atomic", "cuda/std/variant"});
  }
  const std::string uses =
      "n = __shfl(n, 0) + __shfl_xor(0, 1, 32) + int(__shfl_down(0.0f, 1)) + __any(0) + __all(0);"
      "n += __popcll(__ballot(0));";
  for (int order = 0; order < 2; ++order, std::reverse(names.begin(), names.end())) {
    const Build build =
        GateHistogram({{"#include <cuda_runtime.h>", IncludeLines(names)}, {"// KERNEL", uses}});
    EXPECT_TRUE(Found(build, v1::VERDICT_PASSED)) << order;
    EXPECT_EQ(build.compilation.diagnostics, "");
  }
}

// libcu++'s headers share names, so HIP's may also come between two of them.
TEST_P(HeadersTest, MayLieBetweenOthers) {
  if (for_amd()) GTEST_SKIP() << "AMD has no libcu++";
  const Build build = GateHistogram(
      {{"// TOP", IncludeLines({"cuda/std/utility", "hip/hip_runtime.h", "hip/hip_fp16.h",
                                "cuda/std/tuple", "cuda/std/functional"})},
       {"// KERNEL", "n += int(__shfl_xor(__float2half(0), 1));"}});
  EXPECT_TRUE(Found(build, v1::VERDICT_PASSED));
  EXPECT_EQ(build.compilation.diagnostics, "");
}

TEST_P(HeadersTest, LibrariesMayBeIncluded) {
  const Build build = GateHistogram(
      {{"// TOP", IncludeLines({"cublas_v2.h", "cublasLt.h", "cudnn.h", "hipblas.h",
                                "hipblaslt/hipblaslt.h", "rocblas/rocblas.h", "miopen/miopen.h"}) +
                      R"(
    #define CUBLAS_CHECK(call) if (call != CUBLAS_STATUS_SUCCESS) cublasAnything()
    cublasHandle_t blas = nullptr;
    cublasLtHandle_t light;
    cudnnHandle_t dnn;
    hipblasHandle_t hip_blas;
    rocblas_handle roc_blas;
    miopenHandle_t hip_dnn;
    cublasComputeType_t compute = CUBLAS_COMPUTE_32F;
    cudaDataType_t type = CUDA_R_16BF;
    void Check(cublasStatus_t s) { if (s != CUBLAS_STATUS_SUCCESS) puts(cublasGetStatusString(s)); }
    void Check(cudnnStatus_t s) { if (s != CUDNN_STATUS_SUCCESS) puts(cudnnGetErrorString(s)); })"},
       {"// KERNEL", "n += __half2float(__float2half(0)) + float(__nv_bfloat16(0.0f));"}});
  EXPECT_TRUE(Found(build, v1::VERDICT_PASSED));
}

TEST_P(HeadersTest, LibrariesMayNotBeCalled) {
  const std::tuple<std::string, const char*, const char*> calls[] = {
      {"cublas_v2.h", "cublasHandle_t h; cublasCreate(&h);", "a BLAS library cannot be called"},
      {"cudnn.h", "cudnnHandle_t h; cudnnCreate(&h);", "write the operation as a kernel"},
      {"hipblas/hipblas.h", "hipblasHandle_t h; hipblasCreate(&h);", "with CUTLASS"},
      {"cublas_v2.h", "typo;", "typo"}};
  for (const auto& [header, code, words] : calls) {
    EXPECT_TRUE(Found(GateHistogram({{"// TOP", IncludeLines({header})}, {"// SOLVE", code}}),
                      v1::VERDICT_COMPILE_ERROR, words));
  }
}

TEST_P(HeadersTest, AMissingOneIsNamed) {
  if (for_amd()) GTEST_SKIP() << "these types need no header there";
  const std::tuple<const char*, const char*, const char*, const char*> files[] = {
      {"rmsnorm", "cuda_bf16.h", "math.h", "__nv_bfloat16 needs #include <cuda_bf16.h>"},
      {"rmsnorm", "cuda_bf16.h", "cuda_fp16.h", "__nv_bfloat16 needs #include <cuda_bf16.h>"},
      {"gemm_fp8", "cuda_fp8.h", "cuda_bf16.h", "__nv_fp8_e4m3 needs #include <cuda_fp8.h>"}};
  for (const auto& [task, header, other, words] : files) {
    const std::string text = Edited(absl::StrCat("tasks/", task, "/naive.cu"), {{header, other}});
    EXPECT_TRUE(Found(Gate(text, task), v1::VERDICT_COMPILE_ERROR, words));
  }
}

}  // namespace
}  // namespace kernelgate
