// Runtime calls that fail, on each route.

#include "base/shared_library.h"
#include "compiler/record/error_names.h"
#include "devices/plan.h"
#include "tests/support/routes.h"

namespace kernelgate {
namespace {

using testing::HasSubstr;

class FailedCallTest : public OnRoute {};
ON_EACH_ROUTE(FailedCallTest);

TEST_P(FailedCallTest, ReturnsItsErrorAndRecordsNothing) {
  const Build build = Gate(Edited("tests/kernels/probes.cu"));
  ASSERT_TRUE(Found(build, v1::VERDICT_PASSED));
  const ipc::Plan& plan = build.planned_problems[0].plan;
  ASSERT_EQ(plan.steps_size(), 3);
  EXPECT_THAT(plan.steps(2).launch().function_attributes(), testing::IsEmpty());
  EXPECT_THAT(plan.scratch_bytes(), testing::ElementsAre(16));
}

TEST_P(FailedCallTest, ExplainsWhatFollows) {
  const std::string too_much = "int* p; cudaMalloc(&p, 3l << 30); cudaMalloc(&p, 3l << 30);";
  const Build refused = GateHistogram(
      {{"// SOLVE",
        "cudaFuncSetAttribute(count, cudaFuncAttributeMaxDynamicSharedMemorySize, 300000);"},
       {", 128, 0,", ", 128, 300000,"}});
  EXPECT_TRUE(Found(refused, v1::VERDICT_LAUNCH_ERROR, "cannot launch `count`"));
  EXPECT_TRUE(Found(refused, v1::VERDICT_LAUNCH_ERROR, "cudaFuncSetAttribute asks for 300000"));
  for (const char* next : {"if (cudaGetLastError()) exit(1);", "n = *(volatile int*)p;"}) {
    EXPECT_TRUE(
        Found(GateHistogram({{"// TOP", "#include <stdlib.h>"}, {"// SOLVE", too_much + next}}),
              v1::VERDICT_LAUNCH_ERROR, "4 GiB in all"));
  }
  const Build ignored = GateHistogram({{"// SOLVE", too_much + "cudaMemset(p, 0, 4);"}});
  ASSERT_TRUE(Found(ignored, v1::VERDICT_PASSED));
  EXPECT_THAT(FailedCallsNote(ignored.planned_problems[0].plan),
              testing::AllOf(HasSubstr("cudaErrorMemoryAllocation"), HasSubstr("a memset uses")));
}

TEST(ErrorNamesTest, AreThoseOfCudasRuntime) {
  const Toolchain toolchain = Must(Toolchain::Find(TestInstallation()));
  const SharedLibrary runtime =
      Must(SharedLibrary::Open(toolchain.nvrtc.parent_path() / "libcudart.so.13"));
  const char* (*name)(int) = nullptr;
  const char* (*text)(int) = nullptr;
  ASSERT_OK(runtime.Bind("cudaGetErrorName", name));
  ASSERT_OK(runtime.Bind("cudaGetErrorString", text));
  for (const int error : {-1, 0, 1, 2, 9, 13, 21, 98, 101, 400, 600, 700, 701, 801, 999, 5000}) {
    EXPECT_STREQ(RuntimeErrorName(error), name(error));
    EXPECT_STREQ(RuntimeErrorString(error), text(error));
  }
}

}  // namespace
}  // namespace kernelgate
