#include "clients/cli/output/new_file.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <string>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/str_cat.h"
#include "base/files.h"
#include "base/status_macros.h"

namespace kernelgate::cli {
namespace {

absl::Status NameIsTaken(const std::filesystem::path& path) {
  return absl::InvalidArgumentError(path.string() + " exists, and is not overwritten");
}

// Sets errno if it fails.
bool GiveName(const ScopedFd& file, const std::string& interim, const std::filesystem::path& path) {
  if (interim.empty()) {
    const std::string self = absl::StrCat("/proc/self/fd/", file.get());
    return linkat(AT_FDCWD, self.c_str(), AT_FDCWD, path.c_str(), AT_SYMLINK_FOLLOW) == 0;
  }
  // FAT has only the first, and NFS only the second.
  return renameat2(AT_FDCWD, interim.c_str(), AT_FDCWD, path.c_str(), RENAME_NOREPLACE) == 0 ||
         link(interim.c_str(), path.c_str()) == 0;
}

}  // namespace

absl::Status WriteNewFile(const std::filesystem::path& path,
                          const std::function<absl::Status(const ByteSink&)>& fill) {
  if (struct stat taken; lstat(path.c_str(), &taken) == 0) return NameIsTaken(path);
  const std::string cannot = "cannot write " + path.string();
  const std::filesystem::path folder = path.has_parent_path() ? path.parent_path() : ".";

  // A nameless file goes with the process, however that ends. Not every file system has them.
  ScopedFd file(open(folder.c_str(), O_TMPFILE | O_WRONLY | O_CLOEXEC, 0600));
  std::string interim;
  if (!file.valid()) {
    interim = folder / ".kernelgate-partial-XXXXXX";
    file = ScopedFd(mkostemp(interim.data(), O_CLOEXEC));
    if (!file.valid()) return absl::InvalidArgumentError(SystemError(cannot).message());
  }
  const absl::Cleanup remove_interim = [&interim] {
    if (!interim.empty()) unlink(interim.c_str());
  };

  KG_RETURN_IF_ERROR(fill([&](absl::string_view bytes) {
    while (!bytes.empty()) {
      const ssize_t count = TEMP_FAILURE_RETRY(write(file.get(), bytes.data(), bytes.size()));
      if (count < 0) return SystemError(cannot);
      bytes.remove_prefix(count);
    }
    return absl::OkStatus();
  }));
  if (fsync(file.get()) != 0) return SystemError(cannot);
  if (!GiveName(file, interim, path)) {
    return errno == EEXIST ? NameIsTaken(path) : SystemError(cannot);
  }
  // The file is whole even where a folder cannot be synced.
  const ScopedFd entry(open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  if (entry.valid()) fsync(entry.get());
  return absl::OkStatus();
}

void MakeStandardOutputPrivate() {
  struct stat file = {};
  if (fstat(STDOUT_FILENO, &file) == 0 && S_ISREG(file.st_mode) && file.st_uid == geteuid()) {
    fchmod(STDOUT_FILENO, file.st_mode & S_IRWXU);
  }
}

}  // namespace kernelgate::cli
