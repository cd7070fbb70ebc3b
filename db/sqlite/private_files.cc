#include "db/sqlite/private_files.h"

#include <sqlite3.h>
#include <sys/stat.h>

#include <cerrno>
#include <climits>

#include "absl/strings/match.h"
#include "base/files.h"

namespace kernelgate::db {

void CreatePrivateFile(const std::filesystem::path& path) {
  // To SQLite these are not the names of files.
  if (path.empty() || path == ":memory:" || absl::StartsWith(path.string(), "file:")) return;
  // Unlike realpath, this follows a link to a file that is not there yet.
  char real[PATH_MAX] = "";
  sqlite3_vfs* const system = sqlite3_vfs_find(nullptr);
  if ((system->xFullPathname(system, path.c_str(), sizeof real, real) & 0xff) != SQLITE_OK) return;
  mknod(real, S_IFREG | S_IRUSR | S_IWUSR, 0);
}

absl::Status MakeFilesPrivate(const std::string& database) {
  if (database.empty()) return absl::OkStatus();
  for (const char* suffix : {"", "-wal", "-shm", "-journal", kPresenceSuffix}) {
    const std::string path = database + suffix;
    struct stat file = {};
    if (lstat(path.c_str(), &file) != 0 || !S_ISREG(file.st_mode)) continue;
    if ((file.st_mode & (S_IRWXG | S_IRWXO)) == 0) continue;
    if (chmod(path.c_str(), file.st_mode & S_IRWXU) == 0 || errno == ENOENT) continue;
    return absl::FailedPreconditionError(
        SystemError(path + " is open to other users, and cannot be made private").message());
  }
  return absl::OkStatus();
}

}  // namespace kernelgate::db
