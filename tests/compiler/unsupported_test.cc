// Only what really exists, and what this grader lacks, is UNSUPPORTED.

#include "compiler/diagnostics/unsupported.h"

#include "tests/support/routes.h"

namespace kernelgate {
namespace {

class UnsupportedTest : public OnRoute {
 protected:
  static Build GateHip(const std::string& top, const std::string& solve,
                       const std::string& kernel = "") {
    return GateHistogram({{"// TOP", "#include <hip/hip_runtime.h>\n" + top},
                          {"// SOLVE", solve},
                          {"// KERNEL", kernel}});
  }
};
ON_EACH_ROUTE(UnsupportedTest);

TEST_P(UnsupportedTest, InventedHeadersAreCompileErrors) {
  for (const std::string name : {"hip/banana.h", "rocprim/banana.hpp", "hipcub/block/banana.hpp",
                                 "thrust/banana.h", "cutlass/banana.h", "cublas_banana.h"}) {
    EXPECT_TRUE(Found(GateHip("#include <" + name + ">", "std::vector<int> v;"),
                      v1::VERDICT_COMPILE_ERROR, name));
  }
}

TEST_P(UnsupportedTest, InventedNamesAreCompileErrors) {
  const std::tuple<const char*, const char*, const char*> files[] = {
      {"", "hipMemcpyy(counts, keys, 4);", ""},
      {"", "hipGraphLaunch(0, stream); hipMemcpyy();", ""},
      {"#include <vector>", "std::vector<int> v; cudaMemcpyy();", ""},
      {"", "std::vectorr<int> v;", ""},
      {"", "", "__builtin_amdgcn_banana();"},
      {"#include <hipcub/hipcub.hpp>", "", "hipcub::Banana();"},
      {"void hipMemcpyTwice() {}", "typo;", ""},
      {"#if 0\n#include <rocwmma/rocwmma.hpp>\nhipGraphLaunch\n#endif", "typo;", ""},
      {"extern \"C\" void cudaBanana();", "cudaBanana();", ""},
      {"extern \"C\" void hipBanana();", "hipBanana();", ""}};
  for (const auto& [top, solve, kernel] : files) {
    EXPECT_TRUE(Found(GateHip(top, solve, kernel), v1::VERDICT_COMPILE_ERROR)) << solve << kernel;
  }
  EXPECT_TRUE(
      Found(GateHip("extern \"C\" void cudaBanana() {}", "cudaBanana();"), v1::VERDICT_PASSED));
}

TEST_P(UnsupportedTest, RealOnesThatWeLackAreUnsupported) {
  constexpr v1::Verdict kLacked = v1::VERDICT_UNSUPPORTED;
  EXPECT_TRUE(Found(GateHip("", "hipGraph_t g; hipGraphCreate(&g, 0);"), kLacked, "`hipGraph_t`"));
  EXPECT_TRUE(Found(GateHip("", "cudaGraph_t g; cudaGraphCreate(&g, 0);"), kLacked, "cudaGraph"));
  for (const std::string name :
       {"rocwmma/rocwmma.hpp", "hipcub/block/block_reduce.hpp", "hip/hip_math_constants.h"}) {
    EXPECT_TRUE(Found(GateHip("#include <" + name + ">", ""), kLacked, name));
  }
  if (for_amd()) {
    for (const std::string name : {"cutlass/cutlass.h", "thrust/sort.h", "cuda/std/array"}) {
      EXPECT_TRUE(Found(GateHip("#include <" + name + ">", ""), kLacked, name));
    }
    return;
  }
  EXPECT_TRUE(Found(GateHip("", "", "__builtin_amdgcn_s_barrier();"), kLacked, "only AMD GPUs"));
  EXPECT_TRUE(
      Found(GateHip("typedef float F4 __attribute__((ext_vector_type(4)));", "", "F4 f; f[0] = 1;"),
            kLacked, "ext_vector_type"));
}

TEST_P(UnsupportedTest, AssemblyThatIsNoneIsACompileError) {
  if (GetParam() == "nvrtc") GTEST_SKIP() << "nvcc decides what NVRTC's PTX reader refuses";
  EXPECT_TRUE(Found(GateHistogram({{"// KERNEL", "asm volatile(\"} banana {\");"}}),
                    v1::VERDICT_COMPILE_ERROR));
}

TEST(UnsupportedOnRouteTest, WithoutCutlassOnlyItsRealHeadersAreUnsupported) {
  const InstalledParts bare = {TestInstallation().headers(),
                               Must(Toolchain::Find(TestInstallation())).include, "",
                               absl::OkStatus()};
  const auto is_unsupported = [&bare](const std::string& name) {
    Compilation failed;
    failed.diagnostics = "a.cu:1:10: fatal error: " + name + ": No such file or directory";
    failed.finding = MakeFault(v1::VERDICT_COMPILE_ERROR, failed.diagnostics);
    return Must(
               ExplainUnsupported(SourceSet({"#include <" + name + ">", "a.cu"}), failed, {}, bare))
        .has_value();
  };
  EXPECT_TRUE(is_unsupported("cute/tensor.hpp"));
  EXPECT_TRUE(is_unsupported("cutlass/gemm/device/gemm.h"));
  EXPECT_FALSE(is_unsupported("cutlass/banana.h"));
}

}  // namespace
}  // namespace kernelgate
