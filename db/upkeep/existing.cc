#include "db/upkeep/existing.h"

#include <fcntl.h>

#include <cerrno>

#include "absl/strings/str_cat.h"
#include "base/status_macros.h"
#include "db/migrations.h"
#include "db/sqlite/private_files.h"

namespace kernelgate::db {
namespace {

absl::StatusOr<Connection> OpenAsItIs(const std::filesystem::path& path) {
  // For any other error, opening says what is wrong.
  if (!Exists(path) && errno == ENOENT) {
    return absl::NotFoundError("there is no database at " + path.string());
  }
  KG_ASSIGN_OR_RETURN(Connection connection, Connection::Open(path));
  KG_ASSIGN_OR_RETURN(const int64_t tables,
                      connection.QueryInteger("SELECT count(*) FROM sqlite_schema WHERE name IN "
                                              "('submissions', 'grades', 'trials')"));
  if (tables != 3) {
    return absl::InvalidArgumentError(path.string() + " is not a kernelgate database");
  }
  return connection;
}

}  // namespace

absl::StatusOr<Connection> OpenExisting(const std::filesystem::path& path) {
  KG_RETURN_IF_ERROR(OpenAsItIs(path).status());
  return OpenMigrated(path);
}

absl::StatusOr<ScopedFd> TakeSnapshot(const std::filesystem::path& path) {
  KG_ASSIGN_OR_RETURN(Connection connection, OpenAsItIs(path));
  KG_RETURN_IF_ERROR(MakeFilesPrivate(connection.RealPath()));
  KG_ASSIGN_OR_RETURN(const TempDir folder, TempDir::Create());
  const std::filesystem::path copy = folder.path() / "snapshot.db";
  const absl::Status copied = connection.Run("VACUUM INTO ?", {copy.string()});
  if (!copied.ok()) {
    return absl::Status(copied.code(), absl::StrCat("cannot copy the database into ",
                                                    folder.path().parent_path().string(),
                                                    " (TMPDIR): ", copied.message()));
  }
  ScopedFd file(open(copy.c_str(), O_RDONLY | O_CLOEXEC));
  if (!file.valid()) return SystemError("cannot read " + copy.string());
  return file;
}

}  // namespace kernelgate::db
