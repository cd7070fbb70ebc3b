// A submitted file, before any compiler sees it.

#ifndef KERNELGATE_COMPILER_SOURCE_H_
#define KERNELGATE_COMPILER_SOURCE_H_

#include <cstddef>
#include <optional>
#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"

namespace kernelgate {

inline constexpr size_t kMaxSourceBytes = 1 << 20;

struct Source {
  // INVALID_ARGUMENT for a file that is empty, binary or too large.
  static absl::StatusOr<Source> FromBytes(absl::string_view bytes, absl::string_view file_name);

  // Something that the file uses and that only a host compiler provides, such as "std::vector".
  // This only explains a failure to compile: it is no boundary.
  std::optional<std::string> HostOnlyFeature() const;

  std::string text;       // Without a byte-order mark, and with "\n" ending its lines.
  std::string file_name;  // Plain characters, no folder, and ending in ".cu".
};

}  // namespace kernelgate

#endif  // KERNELGATE_COMPILER_SOURCE_H_
