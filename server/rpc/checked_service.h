// Stands in for a service, and checks each call's caller and request before the request is parsed.
//
// gRPC receives and parses the request of an ordinary method before any code of the server runs.
// Here a caller that OpenCalls does not let in is refused before its request is read, and a request
// with too many fields before it is parsed. Other clients see no difference.

#ifndef KERNELGATE_SERVER_RPC_CHECKED_SERVICE_H_
#define KERNELGATE_SERVER_RPC_CHECKED_SERVICE_H_

#include "server/rpc/open_calls.h"
#include "server/rpc/raw_service.h"

namespace kernelgate {

class CheckedService final : public RawService {
 public:
  // `service` is a generated synchronous one whose methods each take one request, and `full_name`
  // is its name. It is not itself registered with a server. It and `calls` must outlive this.
  CheckedService(grpc::Service& service, const char* full_name, OpenCalls& calls);
};

}  // namespace kernelgate

#endif  // KERNELGATE_SERVER_RPC_CHECKED_SERVICE_H_
