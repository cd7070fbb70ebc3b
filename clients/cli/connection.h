// How a command reaches its server.

#ifndef KERNELGATE_CLIENTS_CLI_CONNECTION_H_
#define KERNELGATE_CLIENTS_CLI_CONNECTION_H_

#include <functional>

#include "absl/status/status.h"
#include "clients/cli/commands.h"
#include "kernelgate/v1/admin.grpc.pb.h"
#include "kernelgate/v1/service.grpc.pb.h"

namespace kernelgate::cli {

using Stub = v1::GraderService::Stub;
using AdminStub = v1::AdminService::Stub;

// These make one call: to the named server, with the user's token if any, or to a private one.
absl::Status Call(const Arguments& arguments,
                  const std::function<grpc::Status(Stub&, grpc::ClientContext*)>& call);
absl::Status CallAdmin(const Arguments& arguments,
                       const std::function<grpc::Status(AdminStub&, grpc::ClientContext*)>& call);

}  // namespace kernelgate::cli

#endif  // KERNELGATE_CLIENTS_CLI_CONNECTION_H_
