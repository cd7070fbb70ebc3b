// Copies the write-ahead log into the database, in a way that rules out SQLite's WAL-reset bug.
//
// Up to version 3.51.2, a checkpoint can miss that another connection's commit has just started the
// log anew. It then marks frames as copied that never are, and their transaction is lost
// (https://sqlite.org/wal.html#walresetbug). SQLite's automatic checkpoint is open to this, since
// it runs after its commit has given up the write lock. So is a FULL one, which goes on without
// that lock when it cannot get it. The checkpoint at closing is safe, since no other connection is
// open.

#ifndef KERNELGATE_DB_SQLITE_CHECKPOINT_H_
#define KERNELGATE_DB_SQLITE_CHECKPOINT_H_

struct sqlite3;

namespace kernelgate::db {

// Replaces the connection's automatic checkpoints by ones that run only while a second connection
// holds the write lock, so that nothing can commit meanwhile.
void CheckpointUnderWriteLock(sqlite3* connection);

}  // namespace kernelgate::db

#endif  // KERNELGATE_DB_SQLITE_CHECKPOINT_H_
