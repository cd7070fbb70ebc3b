// Backups and pruning.

#include <atomic>
#include <thread>

#include "clients/cli/output/new_file.h"
#include "db/upkeep/pruning.h"
#include "tests/support/served.h"

namespace kernelgate {
namespace {

using testing::HasSubstr;
using UpkeepTest = ServedTest;

TEST_F(UpkeepTest, ABackupDuringWritesIsConsistentAndServes) {
  MakeToken("boss", {"admin"});
  // Larger than one gRPC message may be.
  for (int i = 0; i < 5; ++i) AddGrade(InventedGrade(AddSubmission("", std::string(1 << 20, 'a'))));
  Serve();
  std::atomic<bool> done = false;
  std::thread writer([&] {
    while (!done) AddGrade(InventedGrade(AddSubmission("", "more")));
  });
  EXPECT_TRUE(Exits(0, "umask 0; $K backup remote.db --token-file boss" + remote_));
  EXPECT_TRUE(Exits(0, "umask 0; $K backup local.db --db a.db"));
  done = true;
  writer.join();

  for (const char* name : {"local.db", "remote.db"}) {
    options_.database = PathOf(name);
    EXPECT_EQ(std::filesystem::status(PathOf(name)).permissions(), std::filesystem::perms{0600});
    EXPECT_EQ(Must(Database().QueryColumn<std::string>("PRAGMA integrity_check"))[0], "ok");
    EXPECT_GE(Count("SELECT count(*) FROM grades"), 5);
    EXPECT_EQ(Count("SELECT count(*) FROM trials"), 3 * Count("SELECT count(*) FROM grades"));
  }
  Serve();
  EXPECT_TRUE(server_->requires_tokens());
  EXPECT_TRUE(Exits(0, "$K show 5 --json --token-file boss" + remote_));
  EXPECT_THAT(out_, HasSubstr(absl::StrCat(kSeed)));
}

TEST_F(UpkeepTest, ABackupMigratesNothing) {
  ASSERT_OK(Must(db::Connection::Open(options_.database))
                .RunScript(Edited("tests/data/database_v1.sql")));
  EXPECT_TRUE(Exits(0, "$K backup copy.db --db a.db"));
  for (const char* name : {"a.db", "copy.db"}) {
    EXPECT_EQ(Must(Must(db::Connection::Open(PathOf(name))).QueryInteger("PRAGMA user_version")),
              1);
  }
}

TEST_F(UpkeepTest, AFailedBackupLeavesAndOverwritesNothing) {
  AddSubmission("", std::string(1 << 20, 'a'));
  Serve();
  ASSERT_TRUE(Exits(0, "mkdir to; echo mine > to/taken; touch to/old-wal"));
  EXPECT_TRUE(Exits(2, "$K backup to/taken --db a.db", "is not overwritten"));
  EXPECT_TRUE(Exits(2, "$K backup to/old --db a.db", "old-wal is left"));
  EXPECT_TRUE(Exits(2, "$K backup gone/new --db a.db", "cannot write gone/new"));
  EXPECT_TRUE(Exits(3, "$K backup to/new --server unix:nobody", "unavailable"));
  EXPECT_TRUE(Exits(3, "(trap '' XFSZ; ulimit -f 200; $K backup to/new" + remote_ + ")",
                    "cannot write to/new"));
  EXPECT_TRUE(Exits(0, "ls -A to; cat to/taken"));
  EXPECT_EQ(out_, "old-wal\ntaken\nmine\n");

  const absl::Status raced = cli::WriteNewFile(PathOf("late"), [&](const cli::ByteSink& sink) {
    EXPECT_FALSE(Exists(PathOf("late")));
    EXPECT_OK(WriteFile(PathOf("late"), "theirs"));
    return sink("ours");
  });
  EXPECT_TRUE(absl::IsInvalidArgument(raced));
  EXPECT_EQ(Edited(PathOf("late")), "theirs");
}

TEST_F(UpkeepTest, AMistypedDatabaseIsNotMade) {
  ASSERT_TRUE(Exits(0, "touch empty.db"));
  for (const std::string command :
       {"backup copy.db", "prune --older-than 1d", "export --output all.csv", "token list"}) {
    EXPECT_TRUE(Exits(2, "$K " + command + " --db typo.db", "no database at typo.db"));
    EXPECT_TRUE(Exits(2, "$K " + command + " --db empty.db", "not a kernelgate database"));
  }
  EXPECT_TRUE(Exits(2, "$K prune --older-than 1d --server ''", "the address is empty"));
  EXPECT_TRUE(Exits(0, "ls -A; cat empty.db"));
  EXPECT_EQ(out_, "empty.db\nerr\nout\n");
}

TEST_F(UpkeepTest, PruningKeepsGradesFailedTrialsAndAllThatIsNew) {
  AddGrade(InventedGrade(AddSubmission("", "old", absl::Hours(49))));
  AddGrade(InventedGrade(AddSubmission("", "new", absl::Hours(47))));
  AddGrade(InventedGrade(AddSubmission("", "wrong", absl::Hours(49)), v1::VERDICT_WRONG_ANSWER));
  for (const std::string age : {"30", "6m", "1.5d", "d", "=-1d", "99999999999d"}) {
    const char* gap = age[0] == '=' ? "" : " ";
    EXPECT_TRUE(Exits(2, absl::StrCat("$K prune --db a.db --older-than", gap, age), "not an age"));
  }
  // Back to the first millennium, whose years have three digits.
  EXPECT_TRUE(Exits(0, "$K prune --db a.db --older-than 60000w"));
  EXPECT_TRUE(Exits(0, "$K prune --db a.db --older-than 2d --dry-run"));
  EXPECT_EQ(out_, "would prune 5 trials of 2 grades\n");
  EXPECT_EQ(Count("SELECT count(*) FROM trials"), 9);

  Serve();
  EXPECT_TRUE(Exits(0, "for i in 1 2; do $K prune --older-than 48h" + remote_ + "; done"));
  EXPECT_EQ(out_, "pruned 5 trials of 2 grades\npruned 0 trials of 0 grades\n");
  EXPECT_THAT(
      Must(Database().QueryColumn<std::string>(
          "SELECT format('%d pruned, left: %s', pruned_trials, (SELECT group_concat(number) "
          "FROM trials WHERE submission_id = grades.submission_id)) FROM grades")),
      testing::ElementsAre("3 pruned, left: ", "0 pruned, left: 1,2,3", "2 pruned, left: 3"));
  EXPECT_TRUE(Exits(0, "$K show 1 --json" + remote_));
  EXPECT_THAT(out_, HasSubstr("\"pruned_trials\": 3"));
}

TEST_F(UpkeepTest, PruningLetsWritersInAndResumes) {
  for (int i = 0; i < 40; ++i) AddGrade(InventedGrade(AddSubmission("", "old", absl::Hours(2))));
  db::Connection connection = Database();
  const absl::Time cutoff = absl::Now() - absl::Hours(1);
  int batches = 0;
  const auto stopped = db::PruneTrials(connection, cutoff, false, [&] {
    AddSubmission("", "needs the lock");
    return ++batches < 2;
  });
  EXPECT_TRUE(absl::IsCancelled(stopped.status()));
  const int64_t left = Count("SELECT count(*) FROM trials");
  EXPECT_THAT(left, testing::AllOf(testing::Gt(0), testing::Lt(120)));
  EXPECT_EQ(Count("SELECT sum(pruned_trials) FROM grades"), 120 - left);
  EXPECT_EQ(Must(db::PruneTrials(connection, cutoff, false, [] { return true; })).trials(), left);
  EXPECT_EQ(Count("SELECT count(*) FROM trials"), 0);
}

}  // namespace
}  // namespace kernelgate
