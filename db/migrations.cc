#include "db/migrations.h"

#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "base/status_macros.h"
#include "db/sqlite/private_files.h"

namespace kernelgate::db {
namespace {

constexpr int64_t kApplicationId = 0x4b475445;  // "KGTE"

// SQLite does not wait for a lock when it changes the journal's mode, and two processes may be
// opening a new database at once.
absl::Status UseWriteAheadLog(Connection& connection) {
  absl::Status status = connection.RunScript("PRAGMA journal_mode = WAL");
  for (int retry = 0; retry < 100 && absl::IsUnavailable(status); ++retry) {
    absl::SleepFor(absl::Milliseconds(20));
    status = connection.RunScript("PRAGMA journal_mode = WAL");
  }
  return status;
}

absl::Status NewerSchema(size_t version, size_t known) {
  return absl::FailedPreconditionError(
      absl::StrCat("the database has schema ", version,
                   ", from a newer kernelgate; this one reads up to ", known));
}

}  // namespace

absl::Status Migrate(Connection& connection, const std::vector<Migration>& migrations) {
  return connection.Transact([&]() -> absl::Status {
    KG_ASSIGN_OR_RETURN(const int64_t owner, connection.QueryInteger("PRAGMA application_id"));
    KG_ASSIGN_OR_RETURN(const size_t version, connection.QueryInteger("PRAGMA user_version"));
    KG_ASSIGN_OR_RETURN(const int64_t objects,
                        connection.QueryInteger("SELECT count(*) FROM sqlite_schema"));
    if (owner != kApplicationId && (owner != 0 || version != 0 || objects != 0)) {
      return absl::FailedPreconditionError("the database belongs to another program");
    }
    if (version > migrations.size()) return NewerSchema(version, migrations.size());
    for (size_t done = version; done < migrations.size(); ++done) {
      const Migration& migration = migrations[done];
      KG_RETURN_IF_ERROR(connection.RunScript(migration.sql));
      if (migration.convert != nullptr) KG_RETURN_IF_ERROR(migration.convert(connection));
      KG_RETURN_IF_ERROR(connection.RunScript(absl::StrCat(
          "PRAGMA user_version = ", done + 1, "; PRAGMA application_id = ", kApplicationId)));
    }
    return absl::OkStatus();
  });
}

absl::Status CheckSchema(Connection& connection) {
  static const size_t kKnown = Migrations().size();
  KG_ASSIGN_OR_RETURN(const size_t version, connection.QueryInteger("PRAGMA user_version"));
  return version > kKnown ? NewerSchema(version, kKnown) : absl::OkStatus();
}

absl::StatusOr<Connection> OpenMigrated(const std::filesystem::path& path) {
  KG_ASSIGN_OR_RETURN(Connection connection, Connection::Open(path));
  const absl::Status migrated = Migrate(connection, Migrations());
  if (absl::IsFailedPrecondition(migrated)) {
    return absl::FailedPreconditionError(absl::StrCat(path.string(), ": ", migrated.message()));
  }
  KG_RETURN_IF_ERROR(migrated);
  // Not before, since a mistyped path must leave another program's file as it is.
  KG_RETURN_IF_ERROR(MakeFilesPrivate(connection.RealPath()));
  KG_RETURN_IF_ERROR(UseWriteAheadLog(connection));
  KG_RETURN_IF_ERROR(connection.RunScript("PRAGMA synchronous = FULL; PRAGMA foreign_keys = ON"));
  return connection;
}

}  // namespace kernelgate::db
