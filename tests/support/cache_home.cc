// The servers that a test starts keep their compiled code in a folder that ends with the test, so
// that none finds what another test, or the user's own server, has compiled.

#include <unistd.h>

#include <cstdlib>
#include <filesystem>

#include "absl/strings/str_cat.h"
#include "gtest/gtest.h"

namespace kernelgate {
namespace {

class CacheHomeRemover : public testing::EmptyTestEventListener {
 public:
  void OnTestProgramStart(const testing::UnitTest& /*all*/) override {
    setenv("XDG_CACHE_HOME", folder_.c_str(), 1);
  }
  void OnTestEnd(const testing::TestInfo& /*test*/) override {
    std::error_code ignored;
    std::filesystem::remove_all(folder_, ignored);
  }

 private:
  const std::filesystem::path folder_ =
      absl::StrCat(testing::TempDir(), "cache-of-kernelgate-tests-", getpid());
};

[[maybe_unused]] const bool kRemovesCacheHome = [] {
  testing::UnitTest::GetInstance()->listeners().Append(new CacheHomeRemover());
  return true;
}();

}  // namespace
}  // namespace kernelgate
