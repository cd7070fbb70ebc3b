#include "db/sqlite/checkpoint.h"

#include <sqlite3.h>

namespace kernelgate::db {
namespace {

// As for SQLite's own checkpoints.
constexpr int kCheckpointPages = 1000;
// A writer that keeps the lock for longer has its own turn at the checkpoint when it commits.
constexpr int kCheckpointPatienceMs = 100;

int CheckpointAfterCommit(void* /*unused*/, sqlite3* connection, const char* schema, int pages) {
  if (pages < kCheckpointPages) return SQLITE_OK;
  sqlite3* holder = nullptr;
  if (sqlite3_open_v2(sqlite3_db_filename(connection, schema), &holder, SQLITE_OPEN_READWRITE,
                      nullptr) == SQLITE_OK &&
      sqlite3_busy_timeout(holder, kCheckpointPatienceMs) == SQLITE_OK &&
      sqlite3_exec(holder, "BEGIN IMMEDIATE", nullptr, nullptr, nullptr) == SQLITE_OK) {
    sqlite3_wal_checkpoint_v2(connection, schema, SQLITE_CHECKPOINT_PASSIVE, nullptr, nullptr);
  }
  sqlite3_close(holder);
  // The commit stands whatever became of the checkpoint, which the next commit tries again.
  return SQLITE_OK;
}

}  // namespace

void CheckpointUnderWriteLock(sqlite3* connection) {
  sqlite3_wal_hook(connection, CheckpointAfterCommit, nullptr);
}

}  // namespace kernelgate::db
