#include "compiler/toolchain/disk_cache.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <functional>
#include <tuple>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "base/files.h"
#include "base/status_macros.h"
#include "base/text.h"
#include "compiler/toolchain/readable_folders.h"

namespace kernelgate {
namespace {

// No compiler starts under a lower `ulimit -f`, so writing an entry cannot end the process.
constexpr uint64_t kMaxEntryBytes = uint64_t{32} << 20;
constexpr size_t kChecksumBytes = 64;

// A file is this and then its value. It covers the name, so a file is good in no other place.
std::string ChecksumOfEntry(const std::filesystem::path& path, absl::string_view value) {
  return Sha256(path.filename().string() + Sha256(value));
}

bool IsOwnAndPrivate(const struct stat& facts) {
  return facts.st_uid == geteuid() && (facts.st_mode & (S_IRWXG | S_IRWXO)) == 0;
}

absl::Status MakePrivateFolder(const std::filesystem::path& folder) {
  std::error_code ignored;  // mkdir says what is wrong.
  std::filesystem::create_directories(folder.parent_path(), ignored);
  struct stat facts = {};
  if ((mkdir(folder.c_str(), S_IRWXU) != 0 && errno != EEXIST) ||
      stat(folder.c_str(), &facts) != 0) {
    return absl::FailedPreconditionError(SystemError(folder.string()).message());
  }
  if (S_ISDIR(facts.st_mode) && IsOwnAndPrivate(facts)) return absl::OkStatus();
  return absl::FailedPreconditionError(folder.string() +
                                       " must be a folder of this user's, with mode 700");
}

// The kernel's own stamps are too coarse to put uses in order.
void MarkAsUsed(const ScopedFd& file) {
  const timespec now = absl::ToTimespec(absl::Now());
  const timespec times[] = {now, now};
  futimens(file.get(), times);
}

}  // namespace

std::filesystem::path DiskCache::DefaultFolder() {
  const std::filesystem::path folder = "kernelgate/compiled";
  const char* cache = std::getenv("XDG_CACHE_HOME");
  if (cache != nullptr && *cache == '/') return cache / folder;
  const char* home = std::getenv("HOME");
  return home != nullptr && *home == '/' ? home / (".cache" / folder) : "";
}

DiskCache::DiskCache(std::filesystem::path folder, std::string stamp, Bounds bounds)
    : folder_(std::move(folder)), stamp_(std::move(stamp)), bounds_(bounds) {}

absl::StatusOr<DiskCache> DiskCache::Open(const std::filesystem::path& folder, std::string stamp,
                                          const std::vector<std::filesystem::path>& exposed,
                                          Bounds bounds) {
  if (folder.empty()) return absl::FailedPreconditionError("set HOME or XDG_CACHE_HOME");
  if (const auto through = FolderThatExposes(exposed, folder)) {
    return absl::FailedPreconditionError(
        absl::StrCat(folder.string(), " can be read through ", through->string(),
                     ", so any submission could #include it; set XDG_CACHE_HOME to another place"));
  }
  KG_RETURN_IF_ERROR(MakePrivateFolder(folder));
  return DiskCache(folder, std::move(stamp), bounds);
}

std::filesystem::path DiskCache::PathOf(absl::string_view key) const {
  const std::string name = Sha256(absl::StrCat(Sha256(stamp_), key));
  return folder_ / name.substr(0, 1) / name;
}

std::optional<std::string> DiskCache::Find(absl::string_view key) const {
  const std::filesystem::path path = PathOf(key);
  const ScopedFd file(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK));
  struct stat facts = {};
  if (!file.valid() || fstat(file.get(), &facts) != 0 || !IsOwnAndPrivate(facts)) {
    return std::nullopt;
  }
  std::string bytes(std::clamp<uint64_t>(facts.st_size, kChecksumBytes, kMaxEntryBytes), '\0');
  if (read(file.get(), bytes.data(), bytes.size()) != facts.st_size) return std::nullopt;
  std::string value = bytes.substr(kChecksumBytes);
  if (!bytes.starts_with(ChecksumOfEntry(path, value))) return std::nullopt;
  MarkAsUsed(file);
  return value;
}

void DiskCache::Add(absl::string_view key, absl::string_view value) const {
  if (kChecksumBytes + value.size() > std::min(kMaxEntryBytes, bounds_.bytes / kSubfolders)) return;
  const std::filesystem::path path = PathOf(key);
  // The folder may have been deleted since it was opened.
  if (!MakePrivateFolder(folder_).ok() || !MakePrivateFolder(path.parent_path()).ok()) return;
  std::string draft = path.string() + ".XXXXXX";
  const ScopedFd file(mkostemp(draft.data(), O_CLOEXEC));
  if (!file.valid()) return;
  const std::string bytes = absl::StrCat(ChecksumOfEntry(path, value), value);
  const bool written =
      write(file.get(), bytes.data(), bytes.size()) == static_cast<ssize_t>(bytes.size());
  MarkAsUsed(file);
  if (!written || std::rename(draft.c_str(), path.c_str()) != 0) unlink(draft.c_str());
  Trim(path.parent_path());
}

// A draft that a killed process has left goes as an old entry does.
void DiskCache::Trim(const std::filesystem::path& subfolder) const {
  std::vector<std::tuple<absl::Time, uint64_t, std::string>> files;
  std::error_code error;
  for (std::filesystem::directory_iterator entry(subfolder, error), end; entry != end;
       entry.increment(error)) {
    struct stat facts = {};
    if (lstat(entry->path().c_str(), &facts) != 0) continue;
    files.emplace_back(absl::TimeFromTimespec(facts.st_mtim), facts.st_size, entry->path());
  }
  std::sort(files.begin(), files.end(), std::greater<>());
  uint64_t bytes = 0;
  size_t entries = 0;
  for (const auto& [used, size, path] : files) {
    bytes += size;
    ++entries;
    if (bytes > bounds_.bytes / kSubfolders || entries > bounds_.entries / kSubfolders) {
      unlink(path.c_str());
    }
  }
}

}  // namespace kernelgate
