#include "db/queue/presence.h"

#include <fcntl.h>
#include <sys/random.h>
#include <sys/stat.h>

#include <cerrno>

#include "db/sqlite/private_files.h"

namespace kernelgate::db {
namespace {

struct flock ByteLock(int16_t type, int64_t offset) {
  struct flock lock = {};
  lock.l_type = type;
  lock.l_whence = SEEK_SET;
  lock.l_start = offset;
  lock.l_len = 1;
  return lock;
}

}  // namespace

absl::StatusOr<Presence> Presence::Announce(const std::string& database) {
  uint64_t bits = 0;
  if (getrandom(&bits, sizeof bits, 0) != sizeof bits) return SystemError("getrandom");
  const auto number = static_cast<int64_t>(bits >> 2 | 1);
  if (database.empty()) return Presence(ScopedFd(), number);

  const std::string path = database + kPresenceSuffix;
  ScopedFd file(open(path.c_str(), O_RDONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600));
  if (!file.valid()) {
    if (errno == EEXIST) file = ScopedFd(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  } else if (struct stat owner; geteuid() == 0 && stat(database.c_str(), &owner) == 0) {
    // As SQLite does with its logs. A file of root's would lock the database's owner out.
    if (fchown(file.get(), owner.st_uid, owner.st_gid) != 0 && owner.st_uid != 0) {
      return SystemError("cannot give " + path + " to the database's owner");
    }
  }
  struct flock lock = ByteLock(F_RDLCK, number);
  if (!file.valid() || fcntl(file.get(), F_OFD_SETLK, &lock) != 0) {
    return SystemError("cannot lock " + path);
  }
  return Presence(std::move(file), number);
}

bool Presence::IsAlive(int64_t number) const {
  struct flock lock = ByteLock(F_WRLCK, number);
  return number == number_ || fcntl(file_.get(), F_OFD_GETLK, &lock) != 0 || lock.l_type != F_UNLCK;
}

}  // namespace kernelgate::db
