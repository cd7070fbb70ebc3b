// How a command reaches its server.

#ifndef KERNELGATE_CLIENTS_CLI_CONNECTION_CONNECTION_H_
#define KERNELGATE_CLIENTS_CLI_CONNECTION_CONNECTION_H_

#include <functional>
#include <memory>
#include <string>
#include <utility>

#include "absl/status/statusor.h"
#include "kernelgate/v1/admin.grpc.pb.h"
#include "kernelgate/v1/service.grpc.pb.h"
#include "server/server.h"

namespace kernelgate::cli {

using Stub = v1::GraderService::Stub;
using AdminStub = v1::AdminService::Stub;

struct ConnectionOptions {
  // A running server's address. If it is empty, a private server is started with `local`.
  std::string server;
  ServerOptions local;

  // The rest is about `server`.
  bool server_is_from_environment = false;
  bool tls = false;
  std::string tls_ca;      // A PEM file. It implies `tls`.
  std::string token_file;  // If it is empty, KERNELGATE_TOKEN holds the token, if there is one.
  bool allow_cleartext_tokens = false;
};

// To the named server, with the user's token if any, or to a private one that lives as long as the
// connection. Several threads may make calls at once.
class Connection {
 public:
  using ChannelCall =
      std::function<grpc::Status(const std::shared_ptr<grpc::Channel>&, grpc::ClientContext*)>;

  // INVALID_ARGUMENT for a token or certificates that cannot be read, and for a token that would
  // leave the machine in clear text. Only a call finds out whether a named server is there.
  static absl::StatusOr<Connection> Open(const ConnectionOptions& options);

  // These give `call` a context that has the token. A refusal keeps the pause that the server asks
  // for, as in TryLater.
  absl::Status Call(const std::function<grpc::Status(Stub&, grpc::ClientContext*)>& call);
  absl::Status CallOnChannel(const ChannelCall& call);

  // Every task, asked for a page at a time.
  absl::StatusOr<v1::ListTasksResponse> ListTasks();

 private:
  explicit Connection(ConnectionOptions options) : options_(std::move(options)) {}

  ConnectionOptions options_;
  std::string token_;
  std::unique_ptr<Server> local_;
  std::shared_ptr<grpc::Channel> channel_;
};

// These make one call, on a connection of their own.
absl::Status Call(const ConnectionOptions& options,
                  const std::function<grpc::Status(Stub&, grpc::ClientContext*)>& call);
absl::Status CallAdmin(const ConnectionOptions& options,
                       const std::function<grpc::Status(AdminStub&, grpc::ClientContext*)>& call);

}  // namespace kernelgate::cli

#endif  // KERNELGATE_CLIENTS_CLI_CONNECTION_CONNECTION_H_
