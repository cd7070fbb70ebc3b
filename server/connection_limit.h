// Bounds the connections that gRPC has, by closing the one that can best be spared.

#ifndef KERNELGATE_SERVER_CONNECTION_LIMIT_H_
#define KERNELGATE_SERVER_CONNECTION_LIMIT_H_

#include <sys/types.h>

#include <cstdint>
#include <map>
#include <string>

#include "absl/base/thread_annotations.h"
#include "absl/strings/string_view.h"
#include "absl/synchronization/mutex.h"
#include "absl/time/time.h"

namespace kernelgate {

// The host in what ServerContext::peer gives.
std::string HostOfPeer(absl::string_view peer);

// A new connection always gets in, since only then can it show a token. At the limit it takes the
// place of the oldest on which no call has been admitted. While those are less than an eighth of
// all, it takes that of the newest of the holder that has the most. gRPC does not say which Unix
// connection a call came on, so there the holder is the client's process.
//
// gRPC owns the sockets, and does not say when it closes one. A descriptor is known to be still the
// connection's by its inode. Thread-safe.
class ConnectionLimit {
 public:
  explicit ConnectionLimit(int limit) : limit_(limit) {}

  // For a socket that is about to be given to gRPC.
  void Add(int socket);

  // Notes that a call from `peer`, as ServerContext gives it, was admitted for `holder`.
  void Attribute(absl::string_view peer, const std::string& holder);

 private:
  struct Entry {
    ino_t inode = 0;
    int64_t serial = 0;
    std::string peer;
    bool attributed = false;
    std::string holder;
  };
  using Entries = std::map<int, Entry>;  // By descriptor.

  void MakeRoom();
  Entries::iterator ChooseToClose() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  Entries::iterator Forget(Entries::iterator entry) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);

  const int limit_;
  absl::Mutex mutex_;
  Entries entries_ ABSL_GUARDED_BY(mutex_);
  std::map<std::string, int> by_peer_ ABSL_GUARDED_BY(mutex_);
  int64_t added_ ABSL_GUARDED_BY(mutex_) = 0;
  absl::Time swept_ ABSL_GUARDED_BY(mutex_) = absl::InfinitePast();
};

}  // namespace kernelgate

#endif  // KERNELGATE_SERVER_CONNECTION_LIMIT_H_
