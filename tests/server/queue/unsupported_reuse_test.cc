// A grade that says what the server lacks must not outlast the lack.

#include "tests/support/shell.h"

namespace kernelgate {
namespace {

class UnsupportedReuseTest : public ShellTest {};

TEST_F(UnsupportedReuseTest, IsGradedAgainOnceCutlassIsThere) {
  ASSERT_OK(
      WriteFile(PathOf("a.cu"), Edited(kHistogram, {{"// TOP", "#include <cute/tensor.hpp>"}})));
  Run(R"(cd "$T"; mkfifo log
         KERNELGATE_CUTLASS_HOME="$T/cutlass" "$K" serve --listen "unix:$T/socket" > log &
         head -n 1 log
         "$K" grade histogram a.cu --server "unix:$T/socket" --json > before
         mkdir -p cutlass/include/cute; touch cutlass/include/cute/tensor.hpp
         "$K" grade histogram a.cu --server "unix:$T/socket" --json > after
         kill $!; wait $!)");
  EXPECT_THAT(Edited(PathOf("before")), testing::HasSubstr("VERDICT_UNSUPPORTED"));
  EXPECT_THAT(Edited(PathOf("after")), testing::HasSubstr("VERDICT_PASSED"));
}

}  // namespace
}  // namespace kernelgate
