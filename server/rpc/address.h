// What a gRPC address says. No name is looked up.

#ifndef KERNELGATE_SERVER_RPC_ADDRESS_H_
#define KERNELGATE_SERVER_RPC_ADDRESS_H_

#include "absl/status/status.h"
#include "absl/strings/string_view.h"

namespace kernelgate {

// INVALID_ARGUMENT unless it is HOST:PORT or unix:PATH. gRPC would take a missing or mistyped port
// for 443.
absl::Status CheckAddress(absl::string_view address);

// True for unix:PATH, and for HOST:PORT if the host is "localhost" or a loopback number.
bool IsLoopback(absl::string_view address);

}  // namespace kernelgate

#endif  // KERNELGATE_SERVER_RPC_ADDRESS_H_
