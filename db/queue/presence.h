// Tells which of the processes that share a database are alive.
//
// Each draws a number, and locks the byte at that offset of an empty file beside the database. The
// kernel drops the lock when the process ends, however it ends, so there is no lease to expire and
// no pid to be reused. The lock is not on the database, since closing any descriptor of that would
// drop SQLite's own locks.

#ifndef KERNELGATE_DB_QUEUE_PRESENCE_H_
#define KERNELGATE_DB_QUEUE_PRESENCE_H_

#include <cstdint>
#include <string>
#include <utility>

#include "absl/status/statusor.h"
#include "base/files.h"

namespace kernelgate::db {

// Thread-safe.
class Presence {
 public:
  // `database` is the file's real path, or empty for one that no other process can open.
  static absl::StatusOr<Presence> Announce(const std::string& database);

  // Never 0.
  int64_t number() const { return number_; }

  // True where it cannot be told.
  bool IsAlive(int64_t number) const;

 private:
  Presence(ScopedFd file, int64_t number) : file_(std::move(file)), number_(number) {}

  ScopedFd file_;
  int64_t number_;
};

}  // namespace kernelgate::db

#endif  // KERNELGATE_DB_QUEUE_PRESENCE_H_
