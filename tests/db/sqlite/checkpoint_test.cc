// SQLite's WAL-reset bug, brought about on purpose: a file layer lets a second connection act at
// the two moments of a checkpoint that matter.

#include <sqlite3.h>

#include <functional>
#include <utility>

#include "db/migrations.h"
#include "tests/support/support.h"

namespace kernelgate {
namespace {

// The default file layer while it lives. Each hook runs once.
class HookedFiles {
 public:
  // Before a checkpoint takes its lock; and once it has read the log's header, if that has changed.
  static inline std::function<void()> before_checkpoint;
  static inline std::function<void()> after_header;

  HookedFiles() {
    system_ = sqlite3_vfs_find(nullptr);
    layer_ = *system_;
    layer_.zName = "hooked";
    layer_.xOpen = Open;
    sqlite3_vfs_register(&layer_, /*makeDflt=*/1);
  }
  ~HookedFiles() {
    sqlite3_vfs_unregister(&layer_);
    sqlite3_vfs_register(system_, /*makeDflt=*/1);
  }

 private:
  static constexpr int kCheckpointLock = 1;

  static int Open(sqlite3_vfs* /*layer*/, const char* name, sqlite3_file* file, int flags,
                  int* given) {
    const int result = system_->xOpen(system_, name, file, flags, given);
    if (result != SQLITE_OK || (flags & SQLITE_OPEN_MAIN_DB) == 0) return result;
    plain_ = file->pMethods;
    hooked_ = *plain_;
    hooked_.xShmLock = [](sqlite3_file* locked, int offset, int count, int how) {
      if (offset == kCheckpointLock && (how & SQLITE_SHM_LOCK) != 0 && before_checkpoint) {
        std::exchange(before_checkpoint, nullptr)();
      }
      return plain_->xShmLock(locked, offset, count, how);
    };
    hooked_.xUnfetch = [](sqlite3_file* mapped, sqlite3_int64 offset, void* page) {
      if (after_header) std::exchange(after_header, nullptr)();
      return plain_->xUnfetch(mapped, offset, page);
    };
    file->pMethods = &hooked_;
    return result;
  }

  static inline sqlite3_vfs* system_;
  static inline const sqlite3_io_methods* plain_;
  static inline sqlite3_io_methods hooked_;
  sqlite3_vfs layer_;
};

// More than the 1,000 pages after which a commit is followed by a checkpoint.
constexpr char kFillTheLog[] = "INSERT INTO filler VALUES (zeroblob(5000000))";

TEST(CheckpointTest, LosesNoCommitThatRacesWithIt) {
  const TempDir folder = Must(TempDir::Create());
  const std::filesystem::path path = folder.path() / "a.db";
  const HookedFiles files;
  int acknowledged = 0;
  {
    db::Connection server = Must(db::OpenMigrated(path));
    ASSERT_OK(server.RunScript("CREATE TABLE filler (x); CREATE TABLE notes (x)"));
    db::Connection command = Must(db::OpenMigrated(path));
    command.SetPatience(absl::ZeroDuration());
    const auto note = [&] {
      acknowledged += command.RunScript("INSERT INTO notes VALUES (1)").ok();
    };
    HookedFiles::before_checkpoint = [&] {
      // This commit's own checkpoint copies the whole log, so that the next commit starts it anew.
      note();
      HookedFiles::after_header = note;
    };
    ASSERT_OK(server.RunScript(kFillTheLog));
    EXPECT_FALSE(HookedFiles::before_checkpoint) << "there was no checkpoint";
    HookedFiles::before_checkpoint = HookedFiles::after_header = nullptr;
    for (int i = 0; i < 2; ++i) ASSERT_OK(command.RunScript(kFillTheLog));
  }
  db::Connection reader = Must(db::Connection::Open(path));
  EXPECT_EQ(Must(reader.QueryInteger("SELECT count(*) FROM notes")), acknowledged);
  EXPECT_EQ(Must(reader.QueryColumn<std::string>("PRAGMA integrity_check"))[0], "ok");
}

TEST(CheckpointTest, KeepsTheLogShort) {
  const TempDir folder = Must(TempDir::Create());
  db::Connection connection = Must(db::OpenMigrated(folder.path() / "a.db"));
  ASSERT_OK(connection.RunScript("CREATE TABLE filler (x)"));
  for (int i = 0; i < 3; ++i) ASSERT_OK(connection.RunScript(kFillTheLog));
  EXPECT_LT(std::filesystem::file_size(folder.path() / "a.db-wal"), 6'000'000U);
}

}  // namespace
}  // namespace kernelgate
