#include "server/server.h"

#include <grpc/grpc.h>
#include <grpcpp/ext/proto_server_reflection_plugin.h>
#include <grpcpp/grpcpp.h>
#include <sys/stat.h>

#include <cstdlib>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "base/status_macros.h"
#include "grpc/health/v1/health.pb.h"
#include "server/address.h"
#include "server/admin_service.h"
#include "server/leaderboard_service.h"
#include "server/parts.h"
#include "server/service.h"
#include "server/tls.h"
#include "server/token_check.h"
#include "web/site.h"

namespace kernelgate {
namespace {

// Far above the limit on a source, so that an oversized one gets our message and not gRPC's.
constexpr int kMaxRequestBytes = 16 << 20;

// For the calls that outlast the drain. A health watcher's stream never ends by itself.
constexpr std::chrono::seconds kShutdownGrace(3);

absl::StatusOr<std::shared_ptr<grpc::ServerCredentials>> CredentialsFor(
    const ServerOptions& options) {
  if (options.tls_certificate.empty() && options.tls_key.empty()) {
    return grpc::InsecureServerCredentials();
  }
  return ReadServerCredentials(options.tls_certificate, options.tls_key);
}

}  // namespace

std::filesystem::path DefaultDatabase() {
  const std::filesystem::path file = "kernelgate/kernelgate.db";
  const char* state = std::getenv("XDG_STATE_HOME");
  if (state != nullptr && *state == '/') return state / file;
  const char* home = std::getenv("HOME");
  return std::filesystem::path(home != nullptr ? home : ".") / ".local/state" / file;
}

void MakeDatabaseFile(const std::filesystem::path& path) {
  // To SQLite these are not the names of files.
  if (path == ":memory:" || absl::StartsWith(path.string(), "file:")) return;
  std::error_code ignored;
  if (path == DefaultDatabase()) std::filesystem::create_directories(path.parent_path(), ignored);
  // Not open(): closing a descriptor would drop the locks of this process's other connections.
  mknod(path.c_str(), S_IFREG | S_IRUSR | S_IWUSR, 0);
}

void KeepGrpcRunning() { grpc_init(); }

Server::Server() { KeepGrpcRunning(); }

absl::StatusOr<std::unique_ptr<Server>> Server::Start(const ServerOptions& options) {
  std::unique_ptr<Server> server(new Server());
  std::shared_ptr<grpc::ServerCredentials> credentials;
  Authenticator authenticator = [](const grpc::ServerContext&) { return Caller::Anyone(); };
  if (!options.listen.empty()) {
    KG_RETURN_IF_ERROR(CheckAddress(options.listen));
    KG_ASSIGN_OR_RETURN(credentials, CredentialsFor(options));
    if (!options.web.empty()) {
      KG_RETURN_IF_ERROR(CheckAddress(options.web));
      ServerOptions pages = options;
      pages.listen = options.web;
      KG_ASSIGN_OR_RETURN(server->web_tokens_, TokenCheck::Open(pages));
    }
    KG_ASSIGN_OR_RETURN(server->tokens_, TokenCheck::Open(options));
    authenticator = [tokens = server->tokens_.get()](const grpc::ServerContext& context) {
      return tokens->Identify(context);
    };
  }
  KG_ASSIGN_OR_RETURN(server->service_, MakeService(options));
  server->service_->UseAuthenticator(authenticator);
  server->admin_ = std::make_unique<AdminService>(options.database, authenticator);
  server->leaderboard_ = std::make_unique<LeaderboardService>(
      server->service_->catalog(), [options] { return OpenStore(options); }, authenticator);

  grpc::EnableDefaultHealthCheckService(true);
  // gRPC's health service has no descriptors. Using ours links them in, for reflection to find.
  grpc::health::v1::HealthCheckRequest::descriptor();
  grpc::reflection::InitProtoReflectionServerBuilderPlugin();
  grpc::ServerBuilder builder;
  builder.RegisterService(server->service_.get());
  builder.RegisterService(server->admin_.get());
  builder.RegisterService(server->leaderboard_.get());
  builder.SetMaxReceiveMessageSize(kMaxRequestBytes);
  // Otherwise a second server on the same port would silently take half of the calls.
  builder.AddChannelArgument(GRPC_ARG_ALLOW_REUSEPORT, 0);
  int port = 0;
  if (!options.listen.empty()) {
    KG_ASSIGN_OR_RETURN(server->environment_, server->service_->OpenEverything());
    builder.AddListeningPort(options.listen, credentials, &port);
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
  if (server->web_tokens_ != nullptr) KG_RETURN_IF_ERROR(server->OpenSite(options));
  return server;
}

absl::Status Server::OpenSite(const ServerOptions& options) {
  KG_ASSIGN_OR_RETURN(const Installation installation, Installation::Find());
  web::SiteOptions site = {options.web, installation.pages(), LocalChannel(),
                           options.tls_certificate, options.tls_key};
  // Without tokens, being on this machine is all that keeps others out.
  site.answers_to = [this, open = !IsLoopback(options.web)](const std::string& host) {
    return open || web_tokens_->required() || IsLoopback(host) || IsLoopback(host + ":80");
  };
  site.admit = [this](const auto& header) { return web_tokens_->LookUp(header).status(); };
  site.metrics = [this](const v1::ServerStatus& status) {
    return service_->metrics().Render(status);
  };
  KG_ASSIGN_OR_RETURN(site_, web::Site::Start(std::move(site)));
  web_address_ = site_->address();
  return absl::OkStatus();
}

Server::~Server() {
  if (server_ == nullptr) return;
  server_->GetHealthCheckService()->Shutdown();
  service_->Drain();
  site_.reset();
  server_->Shutdown(std::chrono::system_clock::now() + kShutdownGrace);
}

int Server::cards() const { return service_->cards(); }

bool Server::requires_tokens() const { return tokens_ != nullptr && tokens_->required(); }

std::shared_ptr<grpc::Channel> Server::LocalChannel() {
  grpc::ChannelArguments unlimited;
  unlimited.SetMaxReceiveMessageSize(-1);
  return server_->InProcessChannel(unlimited);
}

}  // namespace kernelgate
