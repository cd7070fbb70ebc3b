// gRPC's standard reflection service, which needs no token.
//
// The library's own has no limits: any client could have it parse 16 MiB of empty fields, or hold
// any number of threads with open streams.

#ifndef KERNELGATE_SERVER_RPC_REFLECTION_H_
#define KERNELGATE_SERVER_RPC_REFLECTION_H_

#include <string>
#include <vector>

#include "server/rpc/call_limit.h"
#include "server/rpc/raw_service.h"

namespace kernelgate {

class ReflectionService final : public RawService {
 public:
  // It lists `services`, gRPC's health service and itself.
  explicit ReflectionService(std::vector<std::string> services);

 private:
  absl::Status AnswerRequests(const grpc::ServerContext& context, ByteStream& stream);

  std::vector<std::string> services_;
  CallLimit calls_;
};

}  // namespace kernelgate

#endif  // KERNELGATE_SERVER_RPC_REFLECTION_H_
