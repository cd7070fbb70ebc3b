#include "clients/cli/connection.h"

#include <grpcpp/grpcpp.h>

#include <cstdlib>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "base/encoding.h"
#include "base/files.h"
#include "base/status_macros.h"
#include "db/tokens.h"
#include "server/address.h"
#include "server/tls.h"

namespace kernelgate::cli {
namespace {

constexpr char kTokenVariable[] = "KERNELGATE_TOKEN";
constexpr size_t kMaxTokenFileBytes = 4096;

using ChannelCall =
    std::function<grpc::Status(const std::shared_ptr<grpc::Channel>&, grpc::ClientContext*)>;

bool UsesTls(const Arguments& arguments) { return arguments.tls || !arguments.tls_ca.empty(); }

// The error does not quote the text, which may be a secret.
absl::StatusOr<std::string> ParseToken(absl::string_view bytes, const std::string& where) {
  KG_ASSIGN_OR_RETURN(std::string token, DecodeText(bytes, where));
  absl::StripAsciiWhitespace(&token);
  if (db::LooksLikeToken(token)) return token;
  return absl::InvalidArgumentError(
      where + " must hold one token and nothing else: kg_ and 64 hexadecimal digits");
}

// Empty if there is none.
absl::StatusOr<std::string> ReadToken(const Arguments& arguments) {
  if (arguments.token_file.empty()) {
    const char* value = std::getenv(kTokenVariable);
    if (value == nullptr || *value == '\0') return "";
    return ParseToken(value, kTokenVariable);
  }
  if (db::LooksLikeToken(arguments.token_file)) {
    return absl::InvalidArgumentError(
        "--token-file takes a file's name, since other users can see a command line");
  }
  const absl::StatusOr<std::string> bytes = ReadFile(arguments.token_file, kMaxTokenFileBytes);
  if (!bytes.ok()) return absl::InvalidArgumentError(bytes.status().message());
  return ParseToken(*bytes, arguments.token_file);
}

absl::Status AttachToken(const Arguments& arguments, grpc::ClientContext& context) {
  KG_ASSIGN_OR_RETURN(const std::string token, ReadToken(arguments));
  if (token.empty()) return absl::OkStatus();
  if (!UsesTls(arguments) && !IsLoopback(arguments.server) && !arguments.allow_cleartext_tokens) {
    return absl::InvalidArgumentError(
        absl::StrCat("the token would go to ", arguments.server,
                     " in clear text. Add --tls, or on a network that you trust "
                     "--allow-cleartext-tokens"));
  }
  context.AddMetadata("authorization", "Bearer " + token);
  return absl::OkStatus();
}

absl::StatusOr<std::shared_ptr<grpc::Channel>> Dial(const Arguments& arguments) {
  grpc::SslCredentialsOptions tls;
  if (!arguments.tls_ca.empty()) {
    KG_ASSIGN_OR_RETURN(tls.pem_root_certs, ReadTrustedCertificates(arguments.tls_ca));
  }
  grpc::ChannelArguments settings;
  // Otherwise $http_proxy would take a call to loopback, and its token, off this machine.
  if (IsLoopback(arguments.server)) settings.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
  return grpc::CreateCustomChannel(
      arguments.server,
      UsesTls(arguments) ? grpc::SslCredentials(tls) : grpc::InsecureChannelCredentials(),
      settings);
}

absl::Status FromGrpc(const grpc::Status& status) {
  return {static_cast<absl::StatusCode>(status.error_code()), status.error_message()};
}

absl::Status CallRemote(const Arguments& arguments, const ChannelCall& call) {
  grpc::ClientContext context;
  KG_RETURN_IF_ERROR(AttachToken(arguments, context));
  KG_ASSIGN_OR_RETURN(const std::shared_ptr<grpc::Channel> channel, Dial(arguments));
  absl::Status status = FromGrpc(call(channel, &context));
  if (!absl::IsUnavailable(status)) return status;
  const char* advice =
      channel->GetState(false) != GRPC_CHANNEL_TRANSIENT_FAILURE ? ""
      : UsesTls(arguments)
          ? ". If it runs, it must use TLS, with a certificate for that host that --tls-ca or the "
            "system trusts"
          : ". If it runs with TLS, add --tls or --tls-ca";
  return absl::UnavailableError(absl::StrCat("the server at ", arguments.server,
                                             " is unavailable: ", status.message(), advice));
}

template <typename AnyStub>
absl::Status CallWith(const Arguments& arguments,
                      const std::function<grpc::Status(AnyStub&, grpc::ClientContext*)>& call) {
  KeepGrpcRunning();
  const ChannelCall on_channel = [&call](const std::shared_ptr<grpc::Channel>& channel,
                                         grpc::ClientContext* context) {
    AnyStub stub(channel);
    return call(stub, context);
  };
  if (!arguments.server.empty()) return CallRemote(arguments, on_channel);
  KG_ASSIGN_OR_RETURN(const std::unique_ptr<Server> local, Server::Start(arguments.local));
  grpc::ClientContext context;
  return FromGrpc(on_channel(local->LocalChannel(), &context));
}

}  // namespace

absl::Status Call(const Arguments& arguments,
                  const std::function<grpc::Status(Stub&, grpc::ClientContext*)>& call) {
  return CallWith(arguments, call);
}

absl::Status CallAdmin(const Arguments& arguments,
                       const std::function<grpc::Status(AdminStub&, grpc::ClientContext*)>& call) {
  return CallWith(arguments, call);
}

}  // namespace kernelgate::cli
