// How a command reaches its server.

#ifndef KERNELGATE_CLIENTS_CLI_CONNECTION_H_
#define KERNELGATE_CLIENTS_CLI_CONNECTION_H_

#include <functional>
#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "clients/cli/commands.h"
#include "kernelgate/v1/admin.grpc.pb.h"
#include "kernelgate/v1/service.grpc.pb.h"

namespace kernelgate::cli {

using Stub = v1::GraderService::Stub;
using AdminStub = v1::AdminService::Stub;

// To the named server, with the user's token if any, or to a private one that lives as long as the
// link. The arguments must outlive it.
class Link {
 public:
  using ChannelCall =
      std::function<grpc::Status(const std::shared_ptr<grpc::Channel>&, grpc::ClientContext*)>;

  static absl::StatusOr<Link> Open(const Arguments& arguments);

  // A refusal keeps the pause that the server asks for, as in TryLater.
  absl::Status Call(const std::function<grpc::Status(Stub&, grpc::ClientContext*)>& call);
  absl::Status CallOnChannel(const ChannelCall& call);

  // Every task, asked for a page at a time.
  absl::StatusOr<v1::ListTasksResponse> ListTasks();

 private:
  explicit Link(const Arguments& arguments) : arguments_(arguments) {}

  const Arguments& arguments_;
  std::string token_;
  std::unique_ptr<Server> local_;
  std::shared_ptr<grpc::Channel> channel_;
};

// These make one call, on a link of their own.
absl::Status Call(const Arguments& arguments,
                  const std::function<grpc::Status(Stub&, grpc::ClientContext*)>& call);
absl::Status CallAdmin(const Arguments& arguments,
                       const std::function<grpc::Status(AdminStub&, grpc::ClientContext*)>& call);

}  // namespace kernelgate::cli

#endif  // KERNELGATE_CLIENTS_CLI_CONNECTION_H_
