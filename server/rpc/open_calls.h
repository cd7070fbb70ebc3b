// Lets calls in before their requests are read, and ends those whose tokens are revoked.

#ifndef KERNELGATE_SERVER_RPC_OPEN_CALLS_H_
#define KERNELGATE_SERVER_RPC_OPEN_CALLS_H_

#include <cstddef>
#include <functional>
#include <map>
#include <thread>

#include "absl/base/thread_annotations.h"
#include "absl/status/statusor.h"
#include "absl/synchronization/mutex.h"
#include "absl/synchronization/notification.h"
#include "server/auth/caller.h"
#include "server/rpc/call_limit.h"
#include "server/rpc/connection_limit.h"

namespace kernelgate {

class TokenCheck;

// Thread-safe.
class OpenCalls {
 public:
  // Both must outlive it. Without `tokens`, every caller is Anyone.
  OpenCalls(TokenCheck* tokens, ConnectionLimit& connections);
  ~OpenCalls();

  // An Authenticator.
  absl::StatusOr<Caller> Identify(const grpc::ServerContext& context);

  // Runs `call`, unless its caller has no valid token or too many calls.
  absl::Status Run(grpc::ServerContext& context, const std::function<void()>& call);

  // For a running call, once its request has come.
  void NoteRequest(const grpc::ServerContext& context, size_t bytes);

 private:
  struct Call {
    const Caller& caller;
    bool seen_revoked = false;
  };

  void EndRevokedCalls();

  TokenCheck* const tokens_;
  ConnectionLimit& connections_;
  CallLimit named_;
  CallLimit anonymous_;
  absl::Mutex mutex_;
  std::map<grpc::ServerContext*, Call> calls_ ABSL_GUARDED_BY(mutex_);
  absl::Notification stopped_;
  std::thread watcher_;
};

}  // namespace kernelgate

#endif  // KERNELGATE_SERVER_RPC_OPEN_CALLS_H_
