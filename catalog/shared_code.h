// Finds the files in references/ that decide a task's verdicts, for the task's version.

#ifndef KERNELGATE_CATALOG_SHARED_CODE_H_
#define KERNELGATE_CATALOG_SHARED_CODE_H_

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"

namespace kernelgate {

// The folder as it was when it was read. Thread-safe.
class SharedCode {
 public:
  // FAILED_PRECONDITION if the folder cannot be listed.
  static absl::StatusOr<SharedCode> Read(const std::filesystem::path& references);

  // A hash of the judge's own kernels, of the header that every reference gets, and of all that
  // those and this reference include, directly or not. An #include counts whether or not it is in
  // effect. If a macro names the file, every file counts.
  std::string HashFor(absl::string_view reference_source) const;

 private:
  struct File {
    std::string sha256;
    std::optional<std::vector<std::string>> includes;  // Absent if they cannot all be told.
  };

  // By path within the folder.
  std::map<std::filesystem::path, File> files_;
};

}  // namespace kernelgate

#endif  // KERNELGATE_CATALOG_SHARED_CODE_H_
