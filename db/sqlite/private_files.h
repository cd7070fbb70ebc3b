// Keeps a database, and the files beside it, from every user but their owner.
//
// Nothing here opens the database, since closing a descriptor of it would drop the locks of this
// process's connections.

#ifndef KERNELGATE_DB_SQLITE_PRIVATE_FILES_H_
#define KERNELGATE_DB_SQLITE_PRIVATE_FILES_H_

#include <filesystem>
#include <string>

#include "absl/status/status.h"

namespace kernelgate::db {

// Added to the database's name, it gives that of the file that Presence locks.
inline constexpr char kPresenceSuffix[] = "-servers";

// If there is no file at `path`, or where it links to, makes an empty one with mode 0600. SQLite
// gives its logs the same mode. Errors are left for opening to report.
void CreatePrivateFile(const std::filesystem::path& path);

// Takes all rights from the group and from others. `database` is the file's real path, or empty for
// one in memory. FAILED_PRECONDITION if a file gives them any and cannot be changed.
absl::Status MakeFilesPrivate(const std::string& database);

}  // namespace kernelgate::db

#endif  // KERNELGATE_DB_SQLITE_PRIVATE_FILES_H_
