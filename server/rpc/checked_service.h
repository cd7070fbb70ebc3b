// Stands in for a service, and checks each call's caller and request before the request is parsed.
//
// gRPC receives and parses the request of an ordinary method before any code of the server runs.
// To gRPC every method here is a stream, which begins as soon as its headers have come. Clients
// see no difference.

#ifndef KERNELGATE_SERVER_RPC_CHECKED_SERVICE_H_
#define KERNELGATE_SERVER_RPC_CHECKED_SERVICE_H_

#include <grpcpp/impl/service_type.h>

#include <deque>
#include <string>

#include "server/rpc/open_calls.h"

namespace kernelgate {

class CheckedService final : public grpc::Service {
 public:
  // `service` is a generated synchronous one whose methods each take one request, and `full_name`
  // is its name. It is not itself registered with a server. It and `calls` must outlive this.
  CheckedService(grpc::Service& service, const char* full_name, OpenCalls& calls);

 private:
  std::deque<std::string> paths_;  // gRPC keeps pointers to them.
};

}  // namespace kernelgate

#endif  // KERNELGATE_SERVER_RPC_CHECKED_SERVICE_H_
