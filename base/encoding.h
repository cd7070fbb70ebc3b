// Reads text as editors save it.

#ifndef KERNELGATE_BASE_ENCODING_H_
#define KERNELGATE_BASE_ENCODING_H_

#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"

namespace kernelgate {

// Drops a byte-order mark, converts UTF-16 that has one, and ends lines with "\n". `what` names the
// text in an INVALID_ARGUMENT.
absl::StatusOr<std::string> DecodeText(absl::string_view bytes, const std::string& what);

}  // namespace kernelgate

#endif  // KERNELGATE_BASE_ENCODING_H_
