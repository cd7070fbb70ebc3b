#include "server/server.h"

#include <grpc/grpc.h>
#include <grpcpp/ext/proto_server_reflection_plugin.h>
#include <grpcpp/grpcpp.h>

#include <cstdlib>

#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "base/status_macros.h"
#include "grpc/health/v1/health.pb.h"
#include "server/parts.h"
#include "server/service.h"

namespace kernelgate {
namespace {

// Far above the limit on a source, so that an oversized one gets our message and not gRPC's.
constexpr int kMaxRequestBytes = 16 << 20;

// gRPC would take a missing or mistyped port for 443.
absl::Status CheckAddress(const std::string& address) {
  const size_t colon = address.rfind(':');
  uint32_t port = 0;
  if (absl::StartsWith(address, "unix:") ||
      (colon != std::string::npos && colon > 0 &&
       absl::SimpleAtoi(address.substr(colon + 1), &port) && port <= UINT16_MAX)) {
    return absl::OkStatus();
  }
  return absl::InvalidArgumentError("\"" + address + "\" is not HOST:PORT or unix:PATH");
}

}  // namespace

std::filesystem::path DefaultDatabase() {
  const std::filesystem::path file = "kernelgate/kernelgate.db";
  const char* state = std::getenv("XDG_STATE_HOME");
  if (state != nullptr && *state == '/') return state / file;
  const char* home = std::getenv("HOME");
  return std::filesystem::path(home != nullptr ? home : ".") / ".local/state" / file;
}

void KeepGrpcRunning() { grpc_init(); }

Server::Server() { KeepGrpcRunning(); }

absl::StatusOr<std::unique_ptr<Server>> Server::Start(const ServerOptions& options) {
  std::unique_ptr<Server> server(new Server());
  KG_ASSIGN_OR_RETURN(server->service_, MakeService(options));

  grpc::EnableDefaultHealthCheckService(true);
  // gRPC's health service has no descriptors. Using ours links them in, for reflection to find.
  grpc::health::v1::HealthCheckRequest::descriptor();
  grpc::reflection::InitProtoReflectionServerBuilderPlugin();
  grpc::ServerBuilder builder;
  builder.RegisterService(server->service_.get());
  builder.SetMaxReceiveMessageSize(kMaxRequestBytes);
  // Otherwise a second server on the same port would silently take half of the calls.
  builder.AddChannelArgument(GRPC_ARG_ALLOW_REUSEPORT, 0);
  int port = 0;
  if (!options.listen.empty()) {
    KG_RETURN_IF_ERROR(CheckAddress(options.listen));
    KG_ASSIGN_OR_RETURN(server->environment_, server->service_->OpenEverything());
    builder.AddListeningPort(options.listen, grpc::InsecureServerCredentials(), &port);
  }
  server->server_ = builder.BuildAndStart();
  if (server->server_ == nullptr) {
    return absl::UnavailableError("cannot listen on " + options.listen +
                                  "; is the port taken, or the host not this machine?");
  }
  server->service_->WatchHealth([health = server->server_->GetHealthCheckService()](bool serving) {
    health->SetServingStatus(v1::GraderService::service_full_name(), serving);
    health->SetServingStatus("", serving);
  });
  server->address_ = options.listen;
  if (absl::EndsWith(options.listen, ":0")) {
    server->address_.replace(server->address_.size() - 1, 1, absl::StrCat(port));
  }
  return server;
}

Server::~Server() {
  if (server_ == nullptr) return;
  server_->GetHealthCheckService()->Shutdown();
  service_->Drain();
  // With a deadline, because a health watcher's stream never ends by itself.
  server_->Shutdown(std::chrono::system_clock::now() + std::chrono::seconds(30));
}

std::shared_ptr<grpc::Channel> Server::LocalChannel() { return server_->InProcessChannel({}); }

}  // namespace kernelgate
