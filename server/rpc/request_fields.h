// Counts a request's fields before it is parsed.
//
// Two bytes on the wire can be an empty message that takes hundreds in memory, so a limit on bytes
// alone does not bound what parsing costs.

#ifndef KERNELGATE_SERVER_RPC_REQUEST_FIELDS_H_
#define KERNELGATE_SERVER_RPC_REQUEST_FIELDS_H_

#include "absl/status/status.h"
#include "absl/strings/string_view.h"

namespace google::protobuf {
class Descriptor;
}  // namespace google::protobuf

namespace kernelgate {

// INVALID_ARGUMENT if `bytes` are no message, or have more than kMaxRequestFields fields and
// entries of lists, at any depth and known to `type` or not. It allocates nothing.
absl::Status CheckFieldCount(absl::string_view bytes, const google::protobuf::Descriptor& type);

}  // namespace kernelgate

#endif  // KERNELGATE_SERVER_RPC_REQUEST_FIELDS_H_
