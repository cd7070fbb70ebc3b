#include "server/rpc/open_calls.h"

#include <grpcpp/server_context.h>

#include <optional>
#include <string>
#include <utility>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/match.h"
#include "base/status_macros.h"
#include "base/text.h"
#include "server/auth/token_check.h"
#include "server/rpc/limits.h"
#include "server/web/http_server.h"

namespace kernelgate {
namespace {

// Longer than a waiting call takes to notice, so that it ends with the reason and is not cancelled.
constexpr absl::Duration kRevocationInterval = absl::Milliseconds(500);

}  // namespace

OpenCalls::OpenCalls(TokenCheck* tokens, ConnectionLimit& connections)
    : tokens_(tokens),
      connections_(connections),
      named_(kMaxCalls, "calls at once"),
      anonymous_(kMaxAnonymousCalls, "calls without a token") {
  if (tokens_ != nullptr) watcher_ = std::thread(&OpenCalls::EndRevokedCalls, this);
}

OpenCalls::~OpenCalls() {
  stopped_.Notify();
  if (watcher_.joinable()) watcher_.join();
}

absl::StatusOr<Caller> OpenCalls::Identify(const grpc::ServerContext& context) {
  if (tokens_ == nullptr) return Caller::Anyone();
  KG_ASSIGN_OR_RETURN(Caller caller, tokens_->Identify(context));
  if (caller.token != 0 || !caller.admin) return caller;
  // There are no tokens, and every user of the machine can reach a port on loopback.
  std::optional<std::string> user = "";
  const auto& headers = context.client_metadata();
  if (const std::string peer = context.peer(); absl::StartsWith(peer, "ipv")) {
    user = connections_.OtherUserOf(peer);
  } else if (const auto reader = headers.find(web::kOtherUserHeader); reader != headers.end()) {
    // A page says who reads it. The header can only take rights away.
    user = Printable({reader->second.data(), reader->second.size()}, kMaxLabelBytes);
  }
  if (!user) return absl::UnavailableError("the connection has been closed");
  return user->empty() ? caller : Caller::OtherUser(*user);
}

absl::Status OpenCalls::Run(grpc::ServerContext& context, const std::function<void()>& call) {
  KG_ASSIGN_OR_RETURN(const Caller caller, Identify(context));
  const bool named = caller.RequireName().ok();
  KG_ASSIGN_OR_RETURN(
      const CallLimit::Pass pass,
      named ? named_.Enter(caller.Holder()) : anonymous_.Enter(HostOfPeer(context.peer())));
  if (named) connections_.Attribute(context.peer(), caller.Holder());
  {
    const absl::MutexLock lock(&mutex_);
    calls_.emplace(&context, Call{caller});
  }
  const absl::Cleanup leave = [&] {
    const absl::MutexLock lock(&mutex_);
    calls_.erase(&context);
  };
  call();
  return absl::OkStatus();
}

void OpenCalls::NoteRequest(const grpc::ServerContext& context, size_t bytes) {
  connections_.Deliver(context.peer(), bytes);
}

void OpenCalls::EndRevokedCalls() {
  while (!stopped_.WaitForNotificationWithTimeout(kRevocationInterval)) {
    tokens_->NoticeRevocations();
    const absl::MutexLock lock(&mutex_);
    for (auto& [context, call] : calls_) {
      // Only cancelling ends a call that is stuck on a client that does not read.
      if (std::exchange(call.seen_revoked, !call.caller.RequireUnrevoked().ok())) {
        context->TryCancel();
      }
    }
  }
}

}  // namespace kernelgate
