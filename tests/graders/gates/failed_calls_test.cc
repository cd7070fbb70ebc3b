// A verdict names the runtime calls that failed before it, whichever gate gives it.

#include "tests/support/support.h"

namespace kernelgate {
namespace {

TEST(IgnoredFailureTest, IsNamedByTheVerdict) {
  const std::string too_much = "int* p; cudaMalloc(&p, 5l << 30);";
  const std::tuple<Edits, v1::Verdict, const char*> launchers[] = {
      {{{"// SOLVE", too_much}, {">>>(keys, counts", ">>>(keys, p"}},
       v1::VERDICT_RUNTIME_ERROR,
       "gives a null pointer"},
      {{{"// SOLVE", too_much}, {"Async(counts", "Async(p"}},
       v1::VERDICT_WRONG_ANSWER,
       "a memset uses an address that is in no device buffer"},
      {{{"// SOLVE", "int units = 0; cudaDeviceGetAttribute(&units, cudaDevAttrWarpSize, 1);"},
        {"(n + 127) / 128", "units"}},
       v1::VERDICT_LAUNCH_ERROR,
       "there is only device 0"}};
  for (const auto& [edits, verdict, words] : launchers) {
    const std::string text = Edited(kHistogram, edits);
    EXPECT_TRUE(
        Got(GradeText(TestGrader(DeviceChoice::kEmulator), "histogram", text), verdict, words));
  }
}

}  // namespace
}  // namespace kernelgate
