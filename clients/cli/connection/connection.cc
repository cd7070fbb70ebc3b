#include "clients/cli/connection/connection.h"

#include <grpcpp/grpcpp.h>

#include <cstdlib>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "base/encoding.h"
#include "base/files.h"
#include "base/status_macros.h"
#include "db/tokens.h"
#include "server/auth/tls.h"
#include "server/rpc/address.h"
#include "server/rpc/limits.h"

namespace kernelgate::cli {
namespace {

constexpr char kTokenVariable[] = "KERNELGATE_TOKEN";
constexpr size_t kMaxTokenFileBytes = 4096;

bool UsesTls(const ConnectionOptions& options) { return options.tls || !options.tls_ca.empty(); }

// The error does not quote the text, which may be a secret.
absl::StatusOr<std::string> ParseToken(absl::string_view bytes, const std::string& where) {
  KG_ASSIGN_OR_RETURN(std::string token, DecodeText(bytes, where));
  absl::StripAsciiWhitespace(&token);
  if (db::LooksLikeToken(token)) return token;
  return absl::InvalidArgumentError(
      where + " must hold one token and nothing else: kg_ and 64 hexadecimal digits");
}

// Empty if there is none.
absl::StatusOr<std::string> ReadToken(const ConnectionOptions& options) {
  if (options.token_file.empty()) {
    const char* value = std::getenv(kTokenVariable);
    if (value == nullptr || *value == '\0') return "";
    return ParseToken(value, kTokenVariable);
  }
  if (db::LooksLikeToken(options.token_file)) {
    return absl::InvalidArgumentError(
        "--token-file takes a file's name, since other users can see a command line");
  }
  const absl::StatusOr<std::string> bytes = ReadFile(options.token_file, kMaxTokenFileBytes);
  if (!bytes.ok()) return absl::InvalidArgumentError(bytes.status().message());
  return ParseToken(*bytes, options.token_file);
}

absl::StatusOr<std::string> TokenToSend(const ConnectionOptions& options) {
  KG_ASSIGN_OR_RETURN(std::string token, ReadToken(options));
  if (token.empty()) return token;
  if (!UsesTls(options) && !IsLoopback(options.server) && !options.allow_cleartext_tokens) {
    return absl::InvalidArgumentError(
        absl::StrCat("the token would go to ", options.server,
                     " in clear text. Add --tls, or on a network that you trust "
                     "--allow-cleartext-tokens"));
  }
  return token;
}

absl::StatusOr<std::shared_ptr<grpc::Channel>> OpenChannel(const ConnectionOptions& options) {
  grpc::SslCredentialsOptions tls;
  if (!options.tls_ca.empty()) {
    KG_ASSIGN_OR_RETURN(tls.pem_root_certs, ReadTrustedCertificates(options.tls_ca));
  }
  grpc::ChannelArguments settings;
  settings.SetInt(GRPC_ARG_MAX_RECONNECT_BACKOFF_MS, 2000);
  // A page has at least one task, and nothing limits a task's size.
  settings.SetMaxReceiveMessageSize(-1);
  // Otherwise $http_proxy would take a call to loopback, and its token, off this machine.
  if (IsLoopback(options.server)) settings.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
  return grpc::CreateCustomChannel(
      options.server,
      UsesTls(options) ? grpc::SslCredentials(tls) : grpc::InsecureChannelCredentials(), settings);
}

absl::Status FromGrpc(const grpc::Status& result, const grpc::ClientContext& context) {
  absl::Status status(static_cast<absl::StatusCode>(result.error_code()), result.error_message());
  if (!absl::IsResourceExhausted(status)) return status;
  const auto& trailers = context.GetServerTrailingMetadata();
  const auto trailer = trailers.find(kPauseTrailer);
  int64_t pause = 0;
  if (trailer != trailers.end() &&
      absl::SimpleAtoi({trailer->second.data(), trailer->second.size()}, &pause)) {
    SetPause(status, absl::Milliseconds(pause));
  }
  return status;
}

}  // namespace

absl::StatusOr<Connection> Connection::Open(const ConnectionOptions& options) {
  PrepareGrpc();
  Connection connection(options);
  if (options.server.empty()) {
    KG_ASSIGN_OR_RETURN(connection.local_, Server::Start(options.local));
    connection.channel_ = connection.local_->LocalChannel();
  } else {
    KG_ASSIGN_OR_RETURN(connection.token_, TokenToSend(options));
    KG_ASSIGN_OR_RETURN(connection.channel_, OpenChannel(options));
  }
  return connection;
}

absl::Status Connection::CallOnChannel(const ChannelCall& call) {
  grpc::ClientContext context;
  if (!token_.empty()) context.AddMetadata("authorization", "Bearer " + token_);
  absl::Status status = FromGrpc(call(channel_, &context), context);
  if (local_ != nullptr || !absl::IsUnavailable(status)) return status;
  const char* advice =
      channel_->GetState(false) != GRPC_CHANNEL_TRANSIENT_FAILURE ? ""
      : UsesTls(options_)
          ? ". If it runs, it must use TLS, with a certificate for that host that --tls-ca or the "
            "system trusts"
          : ". If it runs with TLS, add --tls or --tls-ca";
  return absl::UnavailableError(
      absl::StrCat("the server at ", options_.server,
                   options_.server_is_from_environment ? ", from KERNELGATE_SERVER," : "",
                   " is unavailable: ", status.message(), advice));
}

absl::Status Connection::Call(
    const std::function<grpc::Status(Stub&, grpc::ClientContext*)>& call) {
  return CallOnChannel([&call](const auto& channel, grpc::ClientContext* context) {
    Stub stub(channel);
    return call(stub, context);
  });
}

absl::StatusOr<v1::ListTasksResponse> Connection::ListTasks() {
  v1::ListTasksResponse all;
  v1::ListTasksRequest request;
  request.set_page_size(1000);
  do {
    v1::ListTasksResponse page;
    KG_RETURN_IF_ERROR(Call([&](Stub& stub, grpc::ClientContext* context) {
      return stub.ListTasks(context, request, &page);
    }));
    for (v1::Task& task : *page.mutable_tasks()) *all.add_tasks() = std::move(task);
    request.set_page_token(page.next_page_token());
  } while (!request.page_token().empty());
  return all;
}

absl::Status Call(const ConnectionOptions& options,
                  const std::function<grpc::Status(Stub&, grpc::ClientContext*)>& call) {
  KG_ASSIGN_OR_RETURN(Connection connection, Connection::Open(options));
  return connection.Call(call);
}

absl::Status CallAdmin(const ConnectionOptions& options,
                       const std::function<grpc::Status(AdminStub&, grpc::ClientContext*)>& call) {
  KG_ASSIGN_OR_RETURN(Connection connection, Connection::Open(options));
  return connection.CallOnChannel([&call](const auto& channel, grpc::ClientContext* context) {
    AdminStub stub(channel);
    return call(stub, context);
  });
}

}  // namespace kernelgate::cli
