// Other users can read no database, nor anything that is made from one.

#include "db/queue/presence.h"
#include "tests/support/served.h"

namespace kernelgate {
namespace {

class PrivateFilesTest : public ServedTest {
 protected:
  // Of the files that match, without repeats.
  std::string ModesOf(const std::string& pattern) {
    EXPECT_TRUE(Exits(0, "stat -c %a " + pattern + " > modes && sort -u modes"));
    return out_;
  }
};

TEST_F(PrivateFilesTest, APrivateServerMakesThemPrivate) {
  ASSERT_TRUE(Exits(0, "ln -s target.db link.db; echo 'not CUDA' > a.cu"));
  for (const std::string option : {"", "--db own.db", "--db link.db", "--db file:uri.db"}) {
    EXPECT_TRUE(Exits(1, "umask 0; $K grade rmsnorm a.cu --route nvrtc " + option));
  }
  EXPECT_EQ(ModesOf("kernelgate/kernelgate.db* own.db* target.db* *uri.db*"), "600\n");
}

TEST_F(PrivateFilesTest, AnyCommandClosesThoseThatWereLeftOpen) {
  AddSubmission("ada", "a secret");
  Serve();
  const std::string files = "a.db a.db-wal a.db-shm a.db-servers";
  EXPECT_EQ(ModesOf(files), "600\n");
  for (const std::string command : {"token list", "backup copy.db", "leaderboard"}) {
    EXPECT_TRUE(Exits(0, absl::StrCat("chmod 664 ", files, "; $K ", command, " --db a.db")));
    EXPECT_EQ(ModesOf(files), "600\n") << command;
  }
}

TEST_F(PrivateFilesTest, AMistypedPathKeepsItsMode) {
  ASSERT_OK(Must(db::Connection::Open(PathOf("other.db"))).RunScript("CREATE TABLE recipes (x)"));
  ASSERT_TRUE(Exits(0, "seq 1000 > other.txt; chmod 644 other.*"));
  EXPECT_FALSE(db::OpenMigrated(PathOf("other.db")).ok());
  EXPECT_FALSE(db::OpenMigrated(PathOf("other.txt")).ok());
  EXPECT_TRUE(Exits(2, "$K backup copy.db --db other.db"));
  EXPECT_EQ(ModesOf("other.*"), "644\n");
}

TEST_F(PrivateFilesTest, ExportsAndTokensAreAlsoWhenTheShellMadeTheFile) {
  AddSubmission("ada", "a secret");
  for (const std::string command : {"export --sources --output made.1", "export --sources > made.2",
                                    "backup made.3", "token create ada > made.4"}) {
    EXPECT_TRUE(Exits(0, "umask 0; $K " + command + " --db a.db"));
  }
  EXPECT_EQ(ModesOf("made.1 made.2 made.3 made.4"), "600\n");
}

TEST_F(PrivateFilesTest, RootLocksNoOwnerOut) {
  if (geteuid() != 0) GTEST_SKIP() << "only root can open another user's database";
  Database();
  ASSERT_EQ(chown(options_.database.c_str(), 1234, 1234), 0);
  ASSERT_OK(db::Presence::Announce(options_.database).status());
  EXPECT_TRUE(Exits(0, "stat -c %u a.db-servers"));
  EXPECT_EQ(out_, "1234\n");
}

}  // namespace
}  // namespace kernelgate
