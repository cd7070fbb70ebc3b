// The headers that compilers ought to find, so that one which has gone is not blamed on a source.

#ifndef KERNELGATE_COMPILER_DIAGNOSTICS_HEADER_INVENTORY_H_
#define KERNELGATE_COMPILER_DIAGNOSTICS_HEADER_INVENTORY_H_

#include <filesystem>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/time/time.h"

namespace kernelgate {

// Immutable.
class HeaderInventory {
 public:
  // `own` is the installation's folder, which must have OwnNames(). The folders in `others` must go
  // on having what they have now.
  HeaderInventory(std::filesystem::path own, const std::vector<std::filesystem::path>& others);

  // The files of compiler/include/.
  static std::vector<std::string> OwnNames();

  // For after a compiler has failed. UNAVAILABLE if one of our own headers cannot be read, or one
  // of the others that `unopened` may name.
  absl::Status Check(const std::string& unopened) const;

  // Whether one of our own headers was written or moved at `time` or later. While one is away, a
  // compiler may find another of its name, and fail without missing any.
  bool ChangedSince(absl::Time time) const;

 private:
  std::filesystem::path own_;
  std::vector<std::string> others_;
};

}  // namespace kernelgate

#endif  // KERNELGATE_COMPILER_DIAGNOSTICS_HEADER_INVENTORY_H_
