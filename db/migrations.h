// The schema, as numbered steps.

#ifndef KERNELGATE_DB_MIGRATIONS_H_
#define KERNELGATE_DB_MIGRATIONS_H_

#include <string>
#include <vector>

#include "absl/status/status.h"
#include "db/connection.h"

namespace kernelgate::db {

// Migration n is element n - 1. Released ones never change; a new schema is a new element.
std::vector<std::string> Migrations();

// Applies those that the database lacks, all or none. FAILED_PRECONDITION, with nothing changed,
// for a database of a newer release or of another program.
absl::Status Migrate(Connection& connection, const std::vector<std::string>& migrations);

// FAILED_PRECONDITION if a newer release has migrated the database since it was opened.
absl::Status CheckSchema(Connection& connection);

// Creates or migrates the database, and makes its files private. A commit on the connection is on
// disk when it returns.
absl::StatusOr<Connection> OpenMigrated(const std::filesystem::path& path);

}  // namespace kernelgate::db

#endif  // KERNELGATE_DB_MIGRATIONS_H_
