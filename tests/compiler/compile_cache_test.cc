// What is kept of earlier compilations, and that it changes no result.

#include "compiler/frontends/cpp/compile_cache.h"

#include "tests/support/support.h"

namespace kernelgate {
namespace {

TEST(CompileCacheTest, DropsWhatWasUsedLongestAgo) {
  CompileCache cache(2, 100);
  const auto sized = [](size_t bytes) {
    CppProgram program;
    program.launcher.resize(bytes);
    return program;
  };
  cache.Add("a", sized(1));
  cache.Add("b", sized(2));
  EXPECT_TRUE(cache.Find("a"));
  cache.Add("c", sized(3));
  EXPECT_FALSE(cache.Find("b"));
  cache.Add("too large", sized(101));
  EXPECT_TRUE(cache.Find("a"));
  cache.Add("large", sized(100));
  EXPECT_FALSE(cache.Find("a"));
  EXPECT_TRUE(cache.Find("large"));
  EXPECT_NE(CompileCache::KeyOf({"ab", "c"}), CompileCache::KeyOf({"a", "bc"}));
}

TEST(CompileCacheTest, SourceIsCheckedAgainstEachTaskThatItIsSentFor) {
  Grader& grader = TestGrader(DeviceChoice::kEmulator);
  const v1::Grade first = GradeText(grader, "histogram", Edited(kHistogram));
  const v1::Grade again = GradeText(grader, "histogram", Edited(kHistogram));
  EXPECT_TRUE(Got(again, v1::VERDICT_PASSED));
  EXPECT_NE(again.trials(0).seed(), first.trials(0).seed());
  EXPECT_TRUE(Got(GradeText(grader, "rmsnorm", Edited(kHistogram)), v1::VERDICT_COMPILE_ERROR));
}

}  // namespace
}  // namespace kernelgate
