// Opens a database, and brings it up to the schema of this release.

#ifndef KERNELGATE_DB_MIGRATIONS_H_
#define KERNELGATE_DB_MIGRATIONS_H_

#include <filesystem>
#include <vector>

#include "absl/status/statusor.h"
#include "db/schema.h"
#include "db/sqlite/connection.h"

namespace kernelgate::db {

// Applies the migrations that the database lacks, all or none. FAILED_PRECONDITION, with nothing
// changed, for a database of a newer release or of another program.
absl::Status Migrate(Connection& connection, const std::vector<Migration>& migrations);

// FAILED_PRECONDITION if a newer release has migrated the database since it was opened.
absl::Status CheckSchema(Connection& connection);

// Creates or migrates the database, and makes its files private. A commit on the connection is on
// disk when it returns.
absl::StatusOr<Connection> OpenMigrated(const std::filesystem::path& path);

}  // namespace kernelgate::db

#endif  // KERNELGATE_DB_MIGRATIONS_H_
