// A judge's temporary folder. A killed judge cannot tidy up, so its server does, and a killed
// server cannot either, so the next one does.

#ifndef KERNELGATE_SERVER_JUDGE_FOLDER_H_
#define KERNELGATE_SERVER_JUDGE_FOLDER_H_

#include <filesystem>
#include <memory>
#include <utility>

#include "absl/status/statusor.h"
#include "base/files.h"

namespace kernelgate {

// Locked while it lives, and removed with its contents when destroyed.
class JudgeFolder {
 public:
  // Also removes this user's other ones that nobody has locked.
  static absl::StatusOr<std::unique_ptr<JudgeFolder>> Create();
  ~JudgeFolder();

  const std::filesystem::path& path() const { return path_; }

 private:
  JudgeFolder(std::filesystem::path path, ScopedFd lock)
      : path_(std::move(path)), lock_(std::move(lock)) {}

  const std::filesystem::path path_;
  const ScopedFd lock_;
};

}  // namespace kernelgate

#endif  // KERNELGATE_SERVER_JUDGE_FOLDER_H_
