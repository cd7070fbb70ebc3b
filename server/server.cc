#include "server/server.h"

#include <grpc/grpc.h>
#include <grpcpp/grpcpp.h>

#include <algorithm>
#include <cstdlib>

#include "absl/base/internal/sysinfo.h"
#include "absl/strings/str_cat.h"
#include "base/acceptor.h"
#include "base/descriptors.h"
#include "base/status_macros.h"
#include "server/auth/secret_places.h"
#include "server/auth/tls.h"
#include "server/auth/token_check.h"
#include "server/kernelgym/gateway.h"
#include "server/rpc/address.h"
#include "server/rpc/admin_service.h"
#include "server/rpc/checked_service.h"
#include "server/rpc/leaderboard_service.h"
#include "server/rpc/reflection.h"
#include "server/rpc/service.h"
#include "server/setup.h"
#include "server/web/site.h"

namespace kernelgate {
namespace {

// Far above the limit on a source, so that an oversized one gets our message and not gRPC's.
constexpr int kMaxRequestBytes = 16 << 20;

// For what ConnectionLimit cannot see, as on a Unix socket. Past it gRPC ends calls, anyone's.
constexpr size_t kMaxBufferedBytes = 1 << 30;

// With few descriptors, gRPC's connections get half of them, and each address for HTTP an eighth.
constexpr int kMaxGrpcConnections = 8192;
constexpr int kMaxPageConnections = 512;
constexpr int kMaxKernelGymConnections = 8192;

constexpr int kHandshakeMs = 20'000;

// For the calls that outlast the drain. A health watcher's stream never ends by itself.
constexpr std::chrono::seconds kShutdownGrace(3);

absl::StatusOr<std::shared_ptr<grpc::ServerCredentials>> CredentialsFor(
    const ServerOptions& options) {
  if (options.tls_certificate.empty() && options.tls_key.empty()) {
    return grpc::InsecureServerCredentials();
  }
  return ReadServerCredentials(options.tls_certificate, options.tls_key);
}

// Null for an empty address. The rules for `options.listen` hold for any other.
absl::StatusOr<std::unique_ptr<TokenCheck>> TokenCheckAt(const std::string& address,
                                                         ServerOptions options) {
  if (address.empty()) return nullptr;
  KG_RETURN_IF_ERROR(CheckAddress(address));
  options.listen = address;
  return TokenCheck::Open(options);
}

// Without tokens, being on this machine is all that keeps others out.
bool AnswersToHost(const std::string& address, TokenCheck* tokens, const std::string& host) {
  return !IsLoopback(address) || tokens->required() || IsLoopback(host) || IsLoopback(host + ":80");
}

void LimitRequests(grpc::ServerBuilder& builder) {
  builder.SetMaxReceiveMessageSize(kMaxRequestBytes);
  builder.SetResourceQuota(grpc::ResourceQuota().Resize(kMaxBufferedBytes));
  builder.AddChannelArgument(GRPC_ARG_SERVER_HANDSHAKE_TIMEOUT_MS, kHandshakeMs);
  // gRPC would inflate a request in full, to a thousand times its size, before it applied the
  // limit.
  builder.SetCompressionAlgorithmSupportStatus(GRPC_COMPRESS_DEFLATE, false);
  builder.SetCompressionAlgorithmSupportStatus(GRPC_COMPRESS_GZIP, false);
}

}  // namespace

std::filesystem::path DefaultDatabase() {
  const std::filesystem::path file = "kernelgate/kernelgate.db";
  const char* state = std::getenv("XDG_STATE_HOME");
  if (state != nullptr && *state == '/') return state / file;
  const char* home = std::getenv("HOME");
  return std::filesystem::path(home != nullptr ? home : ".") / ".local/state" / file;
}

void MakeFolderOfDefault(const std::filesystem::path& database) {
  std::error_code ignored;
  if (database == DefaultDatabase()) {
    std::filesystem::create_directories(database.parent_path(), ignored);
  }
}

void PrepareGrpc() {
  // The first lock that has to wait makes Abseil look for this in a file that most machines lack.
  // gRPC 1.51 takes a lock between connect() and reading errno, and would fail the call for ENOENT.
  absl::base_internal::NominalCPUFrequency();
  // Otherwise gRPC shuts down with its last server or channel, which can block for ten seconds
  // after a large message.
  grpc_init();
}

Server::Server() { PrepareGrpc(); }

absl::StatusOr<std::unique_ptr<Server>> Server::Start(const ServerOptions& options) {
  return Start(options, nullptr);
}

absl::StatusOr<std::unique_ptr<Server>> Server::Start(const ServerOptions& options,
                                                      std::unique_ptr<Executor> executor) {
  KG_RETURN_IF_ERROR(CheckSecretsAreHidden(options));
  std::unique_ptr<Server> server(new Server());
  std::shared_ptr<grpc::ServerCredentials> credentials;
  if (!options.listen.empty()) {
    KG_RETURN_IF_ERROR(CheckAddress(options.listen));
    KG_ASSIGN_OR_RETURN(credentials, CredentialsFor(options));
    KG_ASSIGN_OR_RETURN(server->web_tokens_, TokenCheckAt(options.web, options));
    KG_ASSIGN_OR_RETURN(server->kernelgym_tokens_, TokenCheckAt(options.kernelgym, options));
    KG_ASSIGN_OR_RETURN(server->tokens_, TokenCheck::Open(options));
  }
  server->connections_ =
      std::make_unique<ConnectionLimit>(std::min(kMaxGrpcConnections, DescriptorLimit() / 2));
  server->calls_ = std::make_unique<OpenCalls>(server->tokens_.get(), *server->connections_);
  KG_ASSIGN_OR_RETURN(server->service_, MakeService(options, std::move(executor)));
  const Contest& contest = server->service_->contest();
  if (contest.NeedsTokens() && !server->requires_tokens()) {
    return absl::InvalidArgumentError(absl::StrCat(
        "a contest with times, a quota or priorities needs tokens, and ", options.database.string(),
        " has none. Make one with `kernelgate token create`"));
  }
  const Authenticator authenticator = [calls = server->calls_.get(),
                                       &contest](const grpc::ServerContext& context) {
    absl::StatusOr<Caller> caller = calls->Identify(context);
    if (caller.ok()) caller->embargo = contest.EmbargoOn(*caller, contest.Now());
    return caller;
  };
  server->service_->UseAuthenticator(authenticator);
  server->admin_ = std::make_unique<AdminService>(options.database, authenticator);
  server->leaderboard_ = std::make_unique<LeaderboardService>(
      server->service_->catalog(), contest, [options] { return OpenStore(options); },
      authenticator);

  if (!options.listen.empty()) {
    KG_ASSIGN_OR_RETURN(server->environment_, server->service_->OpenEverything());
  }
  KG_RETURN_IF_ERROR(server->StartGrpc(options, credentials));
  if (server->web_tokens_ != nullptr) KG_RETURN_IF_ERROR(server->OpenSite(options));
  if (server->kernelgym_tokens_ != nullptr) KG_RETURN_IF_ERROR(server->OpenKernelGym(options));
  return server;
}

absl::Status Server::StartGrpc(const ServerOptions& options,
                               std::shared_ptr<grpc::ServerCredentials> credentials) {
  std::vector<std::string> names;
  const auto add = [&](auto& service, const char* name) {
    registered_.push_back(std::make_unique<CheckedService>(service, name, *calls_));
    names.emplace_back(name);
  };
  add(*service_, v1::GraderService::service_full_name());
  add(*admin_, v1::AdminService::service_full_name());
  add(*leaderboard_, v1::LeaderboardService::service_full_name());
  registered_.push_back(std::make_unique<ReflectionService>(std::move(names)));

  grpc::EnableDefaultHealthCheckService(true);
  grpc::ServerBuilder builder;
  for (const auto& service : registered_) builder.RegisterService(service.get());
  LimitRequests(builder);
  std::shared_ptr<grpc::experimental::ExternalConnectionAcceptor> intake;
  if (!options.listen.empty()) {
    KG_ASSIGN_OR_RETURN(acceptor_,
                        Acceptor::Bind(options.listen, Acceptor::Wildcard::kBothFamilies));
    address_ = acceptor_->address();
    intake = builder.experimental().AddExternalConnectionAcceptor(
        grpc::ServerBuilder::experimental_type::ExternalConnectionType::FROM_FD,
        std::move(credentials));
  }
  server_ = builder.BuildAndStart();
  if (server_ == nullptr) return absl::InternalError("gRPC's server cannot start");
  service_->WatchHealth([this, health = server_->GetHealthCheckService()](bool serving) {
    health->SetServingStatus(v1::GraderService::service_full_name(), serving);
    health->SetServingStatus("", serving);
    serving_ = serving;
  });
  if (acceptor_ == nullptr) return absl::OkStatus();
  acceptor_->Start([this, intake](int socket) {
    grpc::experimental::ExternalConnectionAcceptor::NewConnectionParameters connection;
    connection.fd = socket;
    connections_->Add(socket);
    intake->HandleNewConnection(&connection);
  });
  return absl::OkStatus();
}

absl::Status Server::OpenSite(const ServerOptions& options) {
  KG_ASSIGN_OR_RETURN(const Installation installation, Installation::Find());
  const web::HttpOptions http = {options.web, options.tls_certificate, options.tls_key,
                                 std::min(kMaxPageConnections, DescriptorLimit() / 8)};
  web::SiteOptions site = {http, installation.pages(), LocalChannel()};
  site.tells_users_apart = IsLoopback(options.web);
  site.serving = [this] { return serving_.load(); };
  site.answers_to = std::bind_front(AnswersToHost, options.web, web_tokens_.get());
  site.admit = [this](const auto& header) { return web_tokens_->LookUp(header).status(); };
  site.requires_tokens = [this] { return web_tokens_->required(); };
  site.grader_address = address_;
  site.grader_uses_tls = !options.tls_key.empty();
  site.metrics = [this](const v1::ServerStatus& status) {
    return service_->metrics().Render(status);
  };
  KG_ASSIGN_OR_RETURN(site_, web::Site::Start(std::move(site)));
  web_address_ = site_->address();
  return absl::OkStatus();
}

absl::Status Server::OpenKernelGym(const ServerOptions& options) {
  TokenCheck* const tokens = kernelgym_tokens_.get();
  kernelgym::GatewayOptions gateway = {
      .http = {options.kernelgym, options.tls_certificate, options.tls_key,
               std::min(kMaxKernelGymConnections, DescriptorLimit() / 8)},
      .channel = LocalChannel(),
      .serving = [this] { return serving_.load(); },
      .admit = std::bind_front(&TokenCheck::LookUp, tokens),
      .answers_to = std::bind_front(AnswersToHost, options.kernelgym, tokens)};
  KG_ASSIGN_OR_RETURN(kernelgym_, kernelgym::Gateway::Start(std::move(gateway)));
  kernelgym_address_ = kernelgym_->address();
  return absl::OkStatus();
}

Server::~Server() {
  if (server_ == nullptr) return;
  service_->WatchHealth(nullptr);
  serving_ = false;
  server_->GetHealthCheckService()->Shutdown();
  service_->Drain();
  site_.reset();
  kernelgym_.reset();
  acceptor_.reset();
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
