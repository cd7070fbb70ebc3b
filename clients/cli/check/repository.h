// Reads the past of a git repository.
//
// It runs only commands that read objects, so no hook, filter or other program of the repository
// runs.

#ifndef KERNELGATE_CLIENTS_CLI_CHECK_REPOSITORY_H_
#define KERNELGATE_CLIENTS_CLI_CHECK_REPOSITORY_H_

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"

namespace kernelgate::cli {

// As seen from one of its folders. Errors are INVALID_ARGUMENT.
class Repository {
 public:
  explicit Repository(std::filesystem::path folder) : folder_(std::move(folder)) {}

  // The folder's path from the top, with a slash after it. Empty at the top, or outside a
  // repository.
  std::string Prefix() const;
  // The commit at which HEAD's history left that of `ref`.
  absl::StatusOr<std::string> MergeBase(const std::string& ref) const;
  // Up to `max_bytes` of it. Nothing if that commit has no plain file there.
  absl::StatusOr<std::optional<std::string>> Read(const std::string& commit,
                                                  const std::string& path, size_t max_bytes) const;

 private:
  absl::StatusOr<std::string> Git(std::vector<std::string> words,
                                  size_t max_bytes = 64 << 10) const;

  std::filesystem::path folder_;
};

}  // namespace kernelgate::cli

#endif  // KERNELGATE_CLIENTS_CLI_CHECK_REPOSITORY_H_
