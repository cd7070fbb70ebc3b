#include "base/files.h"

#include <fcntl.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <system_error>

#include "absl/strings/str_cat.h"

namespace kernelgate {

absl::StatusOr<TempDir> TempDir::Create() {
  const char* parent = std::getenv("TMPDIR");
  if (parent == nullptr || *parent != '/') parent = "/tmp";
  std::string pattern = absl::StrCat(parent, "/kernelgate-XXXXXX");
  if (mkdtemp(pattern.data()) == nullptr) {
    return SystemError(absl::StrCat("cannot make a folder in ", parent));
  }
  return TempDir(pattern);
}

TempDir::~TempDir() {
  std::error_code ignored;
  if (!path_.empty()) std::filesystem::remove_all(path_, ignored);
}

absl::Status SystemError(absl::string_view what) {
  return absl::InternalError(absl::StrCat(what, ": ", std::generic_category().message(errno)));
}

absl::StatusOr<std::string> ReadFile(const std::filesystem::path& path, size_t max_bytes) {
  const ScopedFd file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (!file.valid()) return SystemError("cannot read " + path.string());
  std::string contents;
  char block[1 << 16];
  while (contents.size() < max_bytes) {
    const size_t wanted = std::min(sizeof block, max_bytes - contents.size());
    const ssize_t count = TEMP_FAILURE_RETRY(read(file.get(), block, wanted));
    if (count < 0) return SystemError("cannot read " + path.string());
    if (count == 0) break;
    contents.append(block, count);
  }
  return contents;
}

absl::Status WriteFile(const std::filesystem::path& path, absl::string_view contents) {
  const ScopedFd file(open(path.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0644));
  if (!file.valid()) return SystemError("cannot write " + path.string());
  while (!contents.empty()) {
    const ssize_t count = TEMP_FAILURE_RETRY(write(file.get(), contents.data(), contents.size()));
    if (count < 0) return SystemError("cannot write " + path.string());
    contents.remove_prefix(count);
  }
  return absl::OkStatus();
}

bool Exists(const std::filesystem::path& path) { return access(path.c_str(), F_OK) == 0; }

}  // namespace kernelgate
