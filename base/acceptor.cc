#include "base/acceptor.h"

#include <linux/tcp.h>
#include <netdb.h>
#include <netinet/in.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/un.h>

#include <cerrno>
#include <cstring>
#include <set>

#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"

namespace kernelgate {
namespace {

// A peer that takes no data for this long is dropped, so that it holds no writer for ever.
constexpr int kStalledPeerMs = 20'000;

// Invalid, with errno set, if it fails. Accepted sockets inherit the options.
ScopedFd ListenAt(const sockaddr* address, socklen_t size) {
  ScopedFd made(socket(address->sa_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
  if (!made.valid()) return made;
  const auto set = [&made](int level, int option, int value) {
    setsockopt(made.get(), level, option, &value, sizeof value);
  };
  if (address->sa_family != AF_UNIX) {
    set(SOL_SOCKET, SO_REUSEADDR, 1);
    set(IPPROTO_TCP, TCP_NODELAY, 1);
    set(IPPROTO_TCP, TCP_USER_TIMEOUT, kStalledPeerMs);
  }
  if (address->sa_family == AF_INET6) set(IPPROTO_IPV6, IPV6_V6ONLY, 0);
  if (bind(made.get(), address, size) != 0 || listen(made.get(), SOMAXCONN) != 0) return {};
  return made;
}

in_port_t& PortIn(sockaddr* address) {
  if (address->sa_family == AF_INET6) return reinterpret_cast<sockaddr_in6*>(address)->sin6_port;
  return reinterpret_cast<sockaddr_in*>(address)->sin_port;
}

absl::Status CannotListen(const std::string& address, const char* cause) {
  return absl::UnavailableError(
      absl::StrCat("cannot listen on ", address, " (", cause,
                   "); is the port taken, or the host not this machine?"));
}

}  // namespace

absl::StatusOr<std::unique_ptr<Acceptor>> Acceptor::Bind(const std::string& address,
                                                         Wildcard wildcard) {
  std::unique_ptr<Acceptor> acceptor(new Acceptor(address));
  absl::string_view path = address;
  absl::Status status = absl::ConsumePrefix(&path, "unix:")
                            ? acceptor->BindPath(std::string(absl::StripPrefix(path, "//")))
                            : acceptor->BindPort(wildcard);
  if (!status.ok()) return status;
  return acceptor;
}

absl::Status Acceptor::BindPath(const std::string& path) {
  sockaddr_un place = {.sun_family = AF_UNIX, .sun_path = {}};
  if (path.empty() || path.size() >= sizeof place.sun_path) {
    return absl::InvalidArgumentError(absl::StrCat("cannot listen on ", address_,
                                                   ": a socket's path has from 1 to ",
                                                   sizeof place.sun_path - 1, " bytes"));
  }
  path.copy(place.sun_path, path.size());
  const auto* address = reinterpret_cast<const sockaddr*>(&place);
  // A killed server leaves its socket behind, and nobody answers there.
  const ScopedFd probe(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
  std::error_code ignored;
  if (std::filesystem::is_socket(path, ignored) &&
      connect(probe.get(), address, sizeof place) != 0 && errno == ECONNREFUSED) {
    unlink(path.c_str());
  }
  ScopedFd bound = ListenAt(address, sizeof place);
  if (!bound.valid()) return CannotListen(address_, std::strerror(errno));
  sockets_.push_back(std::move(bound));
  path_ = path;
  return absl::OkStatus();
}

absl::Status Acceptor::BindPort(Wildcard wildcard) {
  const size_t colon = address_.rfind(':');
  const std::string named = address_.substr(0, colon);
  const std::string host(absl::StripSuffix(absl::StripPrefix(named, "["), "]"));
  const bool everywhere =
      host == "::" || (host == "0.0.0.0" && wildcard == Wildcard::kBothFamilies);
  addrinfo hints = {};
  hints.ai_flags = AI_NUMERICSERV;
  hints.ai_socktype = SOCK_STREAM;
  // On a machine without IPv6, only the second of the two can be had.
  const std::vector<std::string> hosts =
      everywhere ? std::vector<std::string>{"::", "0.0.0.0"} : std::vector{host};
  in_port_t port = 0;
  int error = 0;
  std::set<std::string> tried;
  for (const std::string& name : hosts) {
    if (!sockets_.empty()) break;
    addrinfo* found = nullptr;
    const int unknown = getaddrinfo(name.c_str(), address_.c_str() + colon + 1, &hints, &found);
    if (unknown != 0) return CannotListen(address_, gai_strerror(unknown));
    const std::unique_ptr<addrinfo, void (*)(addrinfo*)> owned(found, freeaddrinfo);
    for (addrinfo* one = found; one != nullptr; one = one->ai_next) {
      if (!tried.emplace(reinterpret_cast<char*>(one->ai_addr), one->ai_addrlen).second) continue;
      if (port != 0) PortIn(one->ai_addr) = port;
      ScopedFd bound = ListenAt(one->ai_addr, one->ai_addrlen);
      if (!bound.valid()) {
        error = errno;
        // Otherwise two servers would each answer for half of a name.
        if (error == EADDRINUSE) return CannotListen(address_, std::strerror(error));
        continue;
      }
      getsockname(bound.get(), one->ai_addr, &one->ai_addrlen);
      port = PortIn(one->ai_addr);
      sockets_.push_back(std::move(bound));
    }
  }
  if (sockets_.empty()) return CannotListen(address_, std::strerror(error));
  address_ = absl::StrCat(named, ":", ntohs(port));
  return absl::OkStatus();
}

Acceptor::~Acceptor() {
  stopped_.Notify();
  if (!path_.empty()) unlink(path_.c_str());
  // This wakes the thread.
  for (const ScopedFd& bound : sockets_) shutdown(bound.get(), SHUT_RDWR);
  if (thread_.joinable()) thread_.join();
}

void Acceptor::Start(std::function<void(int)> take) {
  thread_ = std::thread(&Acceptor::Accept, this, std::move(take));
}

void Acceptor::Accept(const std::function<void(int)>& take) {
  std::vector<pollfd> watched;
  watched.reserve(sockets_.size());
  for (const ScopedFd& bound : sockets_) watched.push_back({bound.get(), POLLIN, 0});
  while (!stopped_.HasBeenNotified()) {
    bool failed = poll(watched.data(), watched.size(), -1) < 0;
    for (const pollfd& bound : watched) {
      const int connection = accept4(bound.fd, nullptr, nullptr, SOCK_CLOEXEC | SOCK_NONBLOCK);
      if (connection >= 0) {
        take(connection);
      } else if (errno != EAGAIN && errno != ECONNABORTED) {
        failed = true;
      }
    }
    if (failed) stopped_.WaitForNotificationWithTimeout(absl::Milliseconds(50));
  }
}

int64_t BytesReceivedOn(int socket) {
  tcp_info info = {};
  socklen_t size = sizeof info;
  return getsockopt(socket, IPPROTO_TCP, TCP_INFO, &info, &size) == 0 ? info.tcpi_bytes_received
                                                                      : 0;
}

}  // namespace kernelgate
