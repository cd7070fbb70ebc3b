#include <iostream>

#include "absl/strings/str_join.h"
#include "base/text.h"
#include "clients/cli/commands.h"
#include "clients/cli/connection.h"
#include "clients/cli/new_file.h"
#include "clients/cli/output.h"
#include "clients/cli/terminal.h"

namespace kernelgate::cli {
namespace {

std::string FormatTokens(const v1::ListTokensResponse& list) {
  const auto to_the_second = [](const std::string& time) {
    return time.empty() ? "-" : Printable(time.substr(0, time.find('.'))) + "Z";
  };
  std::vector<std::vector<std::string>> table = {{"id", "owner", "roles", "created", "revoked"}};
  for (const v1::Token& token : list.tokens()) {
    table.push_back({std::to_string(token.id()), Printable(token.owner()),
                     Printable(absl::StrJoin(token.roles(), ",")),
                     to_the_second(token.created_at()), to_the_second(token.revoked_at())});
  }
  return Tabulate(table, "rllll", "");
}

}  // namespace

ExitCode CreateToken(const Arguments& arguments) {
  v1::CreateTokenRequest request;
  request.set_owner(Printable(arguments.owner));
  for (const std::string& role : arguments.roles) request.add_roles(Printable(role));
  v1::CreateTokenResponse made;
  const absl::Status status =
      CallAdmin(arguments, [&](AdminStub& stub, grpc::ClientContext* context) {
        return stub.CreateToken(context, request, &made);
      });
  if (!status.ok()) return Fail(status);
  MakeStandardOutputPrivate();
  if (!arguments.json) {
    std::cerr << "Token " << made.token().id() << " of "
              << (arguments.server.empty() ? arguments.local.database.string() : arguments.server)
              << ", for " << request.owner() << ". It is shown only this once.\n";
  }
  return Print(arguments, made, Printable(made.secret()) + "\n");
}

ExitCode ListTokens(const Arguments& arguments) {
  v1::ListTokensResponse list;
  const absl::Status status =
      CallAdmin(arguments, [&](AdminStub& stub, grpc::ClientContext* context) {
        return stub.ListTokens(context, {}, &list);
      });
  if (!status.ok()) return Fail(status);
  return Print(arguments, list, FormatTokens(list));
}

ExitCode RevokeToken(const Arguments& arguments) {
  v1::RevokeTokenRequest request;
  request.set_id(arguments.token_id);
  v1::ListTokensResponse list;
  const absl::Status status =
      CallAdmin(arguments, [&](AdminStub& stub, grpc::ClientContext* context) {
        return stub.RevokeToken(context, request, list.add_tokens());
      });
  if (!status.ok()) return Fail(status);
  return Print(arguments, list.tokens(0), FormatTokens(list));
}

}  // namespace kernelgate::cli
