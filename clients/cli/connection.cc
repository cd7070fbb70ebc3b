#include "clients/cli/connection.h"

#include <grpcpp/grpcpp.h>

namespace kernelgate::cli {

absl::Status Call(const Arguments& arguments,
                  const std::function<grpc::Status(Stub&, grpc::ClientContext*)>& call) {
  KeepGrpcRunning();
  std::unique_ptr<Server> local;
  if (arguments.server.empty()) {
    absl::StatusOr<std::unique_ptr<Server>> started = Server::Start(arguments.local);
    if (!started.ok()) return started.status();
    local = *std::move(started);
  }
  Stub stub(local ? local->LocalChannel()
                  : grpc::CreateChannel(arguments.server, grpc::InsecureChannelCredentials()));
  grpc::ClientContext context;
  const grpc::Status status = call(stub, &context);
  const bool unavailable = !local && status.error_code() == grpc::StatusCode::UNAVAILABLE;
  return {static_cast<absl::StatusCode>(status.error_code()),
          (unavailable ? "the server at " + arguments.server + " is unavailable: " : "") +
              status.error_message()};
}

}  // namespace kernelgate::cli
