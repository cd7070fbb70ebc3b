#include "server/judge_folder.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

#include <cstdio>

#include "base/status_macros.h"

namespace kernelgate {
namespace {

constexpr char kJudgeFolderSuffix[] = ".judge";

// Invalid unless it is a folder of this user's, and was not locked.
ScopedFd LockOwnFolder(const std::filesystem::path& path) {
  ScopedFd folder(open(path.c_str(), O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC));
  struct stat facts = {};
  const bool locked = folder.valid() && fstat(folder.get(), &facts) == 0 &&
                      facts.st_uid == geteuid() && flock(folder.get(), LOCK_EX | LOCK_NB) == 0;
  return locked ? std::move(folder) : ScopedFd();
}

void RemoveStaleFolders(const std::filesystem::path& parent) {
  std::error_code error;
  for (std::filesystem::directory_iterator entry(parent, error), end; entry != end;
       entry.increment(error)) {
    const std::string name = entry->path().filename();
    if (!name.starts_with("kernelgate-") || !name.ends_with(kJudgeFolderSuffix)) continue;
    if (LockOwnFolder(entry->path()).valid()) std::filesystem::remove_all(entry->path(), error);
  }
}

}  // namespace

absl::StatusOr<std::unique_ptr<JudgeFolder>> JudgeFolder::Create() {
  KG_ASSIGN_OR_RETURN(const TempDir fresh, TempDir::Create());
  RemoveStaleFolders(fresh.path().parent_path());
  // It gets the name that others look for only once it is locked. Where the file system has no
  // locks, it is not removed by others either.
  ScopedFd lock = LockOwnFolder(fresh.path());
  const std::string path = fresh.path().string() + kJudgeFolderSuffix;
  if (std::rename(fresh.path().c_str(), path.c_str()) != 0) {
    return SystemError("cannot make " + path);
  }
  return std::unique_ptr<JudgeFolder>(new JudgeFolder(path, std::move(lock)));
}

JudgeFolder::~JudgeFolder() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

}  // namespace kernelgate
