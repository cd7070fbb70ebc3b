// Bounds the connections that gRPC has, and what it buffers for them, by closing those that can
// best be spared.

#ifndef KERNELGATE_SERVER_RPC_CONNECTION_LIMIT_H_
#define KERNELGATE_SERVER_RPC_CONNECTION_LIMIT_H_

#include <sys/types.h>

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <thread>

#include "absl/base/thread_annotations.h"
#include "absl/strings/string_view.h"
#include "absl/synchronization/mutex.h"
#include "absl/synchronization/notification.h"
#include "absl/time/time.h"

namespace kernelgate {

// The host in what ServerContext::peer gives.
std::string HostOfPeer(absl::string_view peer);

// A new connection always gets in, since only then can it show a token. At the limit it takes the
// place of the oldest on which no call has been admitted. While those are less than an eighth of
// all, it takes that of the newest of the holder that has the most. gRPC does not say which Unix
// connection a call came on, so there the holder is the client's process.
//
// gRPC looks at a request's size only once it has all of it, and its own bound on memory ends
// everyone's calls alike. So the bytes that TCP connections have sent, and that no call has taken
// yet, are bounded here: past a budget, the connection that has the most is closed.
//
// gRPC owns the sockets, and does not say when it closes one. A descriptor is known to be still the
// connection's by its inode. Thread-safe.
class ConnectionLimit {
 public:
  // The budgets: for all connections on which no call has been admitted, and for all others.
  static constexpr int64_t kStrangersBytes = 64 << 20;
  static constexpr int64_t kHoldersBytes = 512 << 20;

  explicit ConnectionLimit(int limit) : limit_(limit) {}
  ~ConnectionLimit();

  // For a socket that is about to be given to gRPC. Always from the same thread.
  void Add(int socket);

  // Notes that a call from `peer`, as ServerContext gives it, was admitted for `holder`.
  void Attribute(absl::string_view peer, const std::string& holder);
  // Notes that a call from `peer` has taken a request of this size.
  void Deliver(absl::string_view peer, int64_t bytes);

  // OtherUserAt, as it was when `peer` connected by TCP. Nothing if that connection has been
  // closed.
  std::optional<std::string> OtherUserOf(absl::string_view peer);

 private:
  struct Entry {
    ino_t inode = 0;
    int64_t serial = 0;
    std::string peer;
    std::string other_user;
    bool attributed = false;
    std::string holder;
    int64_t delivered = 0;
  };
  using Entries = std::map<int, Entry>;  // By descriptor.

  void MakeRoom();
  // The watcher's thread, and one of its rounds.
  void WatchBuffers();
  void EnforceBudgets();
  // Null if it is not known.
  Entry* EntryOf(absl::string_view peer) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  Entries::iterator ChooseToClose() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  Entries::iterator Forget(Entries::iterator entry) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);

  const int limit_;
  absl::Mutex mutex_;
  Entries entries_ ABSL_GUARDED_BY(mutex_);
  std::map<std::string, int> by_peer_ ABSL_GUARDED_BY(mutex_);
  int64_t added_ ABSL_GUARDED_BY(mutex_) = 0;
  absl::Time swept_ ABSL_GUARDED_BY(mutex_) = absl::InfinitePast();
  absl::Notification stopped_;
  std::thread watcher_;  // From the first connection on.
};

}  // namespace kernelgate

#endif  // KERNELGATE_SERVER_RPC_CONNECTION_LIMIT_H_
