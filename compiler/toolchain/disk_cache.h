// Compiled code on disk, which a restart and the user's other servers and workers share.

#ifndef KERNELGATE_COMPILER_TOOLCHAIN_DISK_CACHE_H_
#define KERNELGATE_COMPILER_TOOLCHAIN_DISK_CACHE_H_

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"

namespace kernelgate {

// Bytes by key, one file for each. Immutable and thread-safe, and any number of processes may use
// one folder. Once it is open nothing fails: what cannot be stored or read whole is a miss.
class DiskCache {
 public:
  // The entries are spread evenly over this many subfolders, each with its share of the bounds, so
  // that adding one has few files to look at.
  static constexpr int kSubfolders = 16;

  struct Bounds {
    uint64_t bytes = uint64_t{1} << 30;
    size_t entries = 4096;
  };

  // kernelgate/compiled in $XDG_CACHE_HOME, or in ~/.cache. Empty if there is neither.
  static std::filesystem::path DefaultFolder();

  // Makes the folder if need be. Only entries that were added with the same `stamp` are found.
  // FAILED_PRECONDITION if it is not this user's alone, or can be read through one of `exposed`.
  static absl::StatusOr<DiskCache> Open(const std::filesystem::path& folder, std::string stamp,
                                        const std::vector<std::filesystem::path>& exposed,
                                        Bounds bounds);

  std::optional<std::string> Find(absl::string_view key) const;
  // Drops those that were used longest ago.
  void Add(absl::string_view key, absl::string_view value) const;

 private:
  DiskCache(std::filesystem::path folder, std::string stamp, Bounds bounds);

  std::filesystem::path PathOf(absl::string_view key) const;
  void Trim(const std::filesystem::path& subfolder) const;

  std::filesystem::path folder_;
  std::string stamp_;
  Bounds bounds_;
};

}  // namespace kernelgate

#endif  // KERNELGATE_COMPILER_TOOLCHAIN_DISK_CACHE_H_
