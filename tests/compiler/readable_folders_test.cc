// Where a secret would be open to a compiler. The secrets and the open folders are made here.

#include "compiler/toolchain/readable_folders.h"

#include "server/auth/secret_places.h"
#include "tests/support/shell.h"

namespace kernelgate {
namespace {

namespace fs = std::filesystem;

class ReadableFoldersTest : public ShellTest {};

TEST_F(ReadableFoldersTest, ExposeWhatLiesInThemByAnyName) {
  ASSERT_EQ(Run(R"(cd "$T"; mkdir -p open/deep opener shut; touch open/deep/a shut/b shut/c shut/d
                   ln -s open granted; ln -s ../open/deep shut/folder; ln -s folder/a shut/file
                   ln -s ../open/new shut/dangling; ln shut/b open/deep/twin; ln shut/c shut/twin
                   ln -s ../shut/d open/out)"),
            0);
  const auto is_exposed = [this](const char* name) {
    return FolderThatExposes({PathOf("missing"), PathOf("granted")}, PathOf(name)).has_value();
  };
  for (const char* name :
       {"open", "open/deep/a", "open/not/yet", "shut/../open/x", "shut/folder/x",
        "shut/folder/../x", "shut/file", "shut/dangling", "shut/b", "missing/x"}) {
    EXPECT_TRUE(is_exposed(name)) << name;
  }
  for (const char* name : {"opener/x", "shut/c", "shut/d", "shut/new", "open/out", "open/../x"}) {
    EXPECT_FALSE(is_exposed(name)) << name;
  }
}

TEST_F(ReadableFoldersTest, AreThoseOfEveryRoute) {
  const Toolchain toolchain = Must(Toolchain::Find(TestInstallation()));
  const std::vector<fs::path> folders = FoldersThatCompilersRead(TestInstallation());
  for (const fs::path& folder :
       {TestInstallation().headers(), TestInstallation().libraries(), toolchain.include,
        toolchain.libraries(), toolchain.root / "nvvm", TestInstallation().cutlass() / "include",
        fs::path("/usr/include"), fs::path("/usr/lib/gcc"), fs::path("/usr/lib64")}) {
    EXPECT_TRUE(FolderThatExposes(folders, folder / "secret")) << folder;
  }
  EXPECT_FALSE(FolderThatExposes(folders, TestInstallation().tasks()));
}

TEST_F(ReadableFoldersTest, MayHoldNoneOfAServersSecrets) {
  const ServerOptions safe = {.listen = "", .database = PathOf("grades.db")};
  EXPECT_OK(CheckSecretsAreHidden(safe));
  const fs::path open = TestInstallation().headers() / "secret";
  std::vector<ServerOptions> unsafe(6, safe);
  unsafe[0].database = unsafe[1].tls_key = unsafe[2].broker.password_file = open;
  unsafe[3].broker.credentials_file = unsafe[4].broker.key = open;
  unsafe[5].task_folders = {open};
  for (const ServerOptions& options : unsafe) {
    EXPECT_THAT(CheckSecretsAreHidden(options).ToString(),
                testing::HasSubstr("any submission could #include it"));
  }
  EXPECT_EQ(Run(R"(mkdir -p "$T/cutlass/include/cute"; export KERNELGATE_CUTLASS_HOME="$T/cutlass"
                   TMPDIR="$T/cutlass/include" "$K" doctor)"),
            3);
  EXPECT_THAT(out_, testing::AllOf(testing::HasSubstr("✗ secrets"), testing::HasSubstr("$TMPDIR")));
}

}  // namespace
}  // namespace kernelgate
