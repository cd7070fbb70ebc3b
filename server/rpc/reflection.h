// gRPC's standard reflection service, which needs no token.
//
// The library's own has no limits: any client could have it parse 16 MiB of empty fields, or hold
// any number of threads with open streams.

#ifndef KERNELGATE_SERVER_RPC_REFLECTION_H_
#define KERNELGATE_SERVER_RPC_REFLECTION_H_

#include <grpcpp/impl/service_type.h>
#include <grpcpp/support/sync_stream.h>

#include <string>
#include <vector>

#include "server/rpc/call_limit.h"

namespace grpc::reflection::v1alpha {
class ServerReflectionResponse;
}  // namespace grpc::reflection::v1alpha

namespace kernelgate {

class ReflectionService final : public grpc::Service {
 public:
  // It lists `services`, gRPC's health service and itself.
  explicit ReflectionService(std::vector<std::string> services);

 private:
  using Stream = grpc::ServerReaderWriter<grpc::reflection::v1alpha::ServerReflectionResponse,
                                          grpc::ByteBuffer>;

  absl::Status Converse(const grpc::ServerContext& context, Stream& stream);

  std::vector<std::string> services_;
  CallLimit calls_;
};

}  // namespace kernelgate

#endif  // KERNELGATE_SERVER_RPC_REFLECTION_H_
