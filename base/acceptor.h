// Accepts connections at an address.
//
// gRPC's own listener stops for good at its first shortage of descriptors, and neither it nor
// cpp-httplib's can be told how many connections to keep.

#ifndef KERNELGATE_BASE_ACCEPTOR_H_
#define KERNELGATE_BASE_ACCEPTOR_H_

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <thread>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/synchronization/notification.h"
#include "base/files.h"

namespace kernelgate {

class Acceptor {
 public:
  // Whether the host 0.0.0.0 stands for IPv6 too, as it does to gRPC. [::] always stands for both.
  enum class Wildcard { kAsWritten, kBothFamilies };

  // `address` is unix:PATH, or HOST:PORT, where port 0 picks a free one. A host's name stands for
  // all of its addresses that this machine has. UNAVAILABLE if it cannot be listened on.
  static absl::StatusOr<std::unique_ptr<Acceptor>> Bind(const std::string& address,
                                                        Wildcard wildcard);

  // Waits for a running `take`, and closes the port.
  ~Acceptor();

  // Must be called once at most. `take` gets each connection on the acceptor's thread, as a
  // non-blocking socket that it must close. While descriptors are short, connections wait in the
  // kernel.
  void Start(std::function<void(int)> take);

  // With the real port.
  const std::string& address() const { return address_; }

 private:
  explicit Acceptor(std::string address) : address_(std::move(address)) {}

  absl::Status BindPath(const std::string& path);
  absl::Status BindPort(Wildcard wildcard);
  void Accept(const std::function<void(int)>& take);

  std::string address_;
  std::string path_;  // Of a Unix socket that it has made.
  std::vector<ScopedFd> sockets_;
  absl::Notification stopped_;
  std::thread thread_;
};

// All that the peer has sent on a TCP connection. 0 for any other descriptor.
int64_t BytesReceivedOn(int socket);

}  // namespace kernelgate

#endif  // KERNELGATE_BASE_ACCEPTOR_H_
