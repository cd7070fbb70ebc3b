// Opens or copies a database that must be there already.

#ifndef KERNELGATE_DB_UPKEEP_EXISTING_H_
#define KERNELGATE_DB_UPKEEP_EXISTING_H_

#include <filesystem>

#include "absl/status/statusor.h"
#include "base/files.h"
#include "db/sqlite/connection.h"

namespace kernelgate::db {

// Both give NOT_FOUND if there is no such file, and INVALID_ARGUMENT if it has not kernelgate's
// tables. Neither then creates or changes anything.

// Migrates the database.
absl::StatusOr<Connection> OpenExisting(const std::filesystem::path& path);

// A nameless file in $TMPDIR that holds the database as it was at one moment. Writers go on
// meanwhile. Nothing is migrated, so an older release still opens the copy of its database.
absl::StatusOr<ScopedFd> TakeSnapshot(const std::filesystem::path& path);

}  // namespace kernelgate::db

#endif  // KERNELGATE_DB_UPKEEP_EXISTING_H_
