#include "base/local_user.h"

#include <linux/inet_diag.h>
#include <linux/netlink.h>
#include <linux/sock_diag.h>
#include <netinet/in.h>
#include <sys/socket.h>

#include <cstring>
#include <optional>

#include "absl/strings/str_cat.h"
#include "base/files.h"

namespace kernelgate {
namespace {

constexpr int kEstablished = 1;  // The kernel's TCP_ESTABLISHED.

void CopyEndpoint(const sockaddr_storage& from, __be32 (&host)[4], __be16& port) {
  if (from.ss_family == AF_INET) {
    const auto& address = reinterpret_cast<const sockaddr_in&>(from);
    host[0] = address.sin_addr.s_addr;
    port = address.sin_port;
  } else {
    const auto& address = reinterpret_cast<const sockaddr_in6&>(from);
    std::memcpy(host, &address.sin6_addr, sizeof host);
    port = address.sin6_port;
  }
}

// Asks for the client's socket by its two ends, as in sock_diag(7).
std::optional<uid_t> OwnerOfPeer(int connection) {
  sockaddr_storage peer = {};
  sockaddr_storage own = {};
  socklen_t size = sizeof peer;
  if (getpeername(connection, reinterpret_cast<sockaddr*>(&peer), &size) != 0 ||
      getsockname(connection, reinterpret_cast<sockaddr*>(&own), &size) != 0) {
    return std::nullopt;
  }
  struct {
    nlmsghdr header;
    inet_diag_req_v2 body;
  } request = {};
  request.header.nlmsg_len = sizeof request;
  request.header.nlmsg_type = SOCK_DIAG_BY_FAMILY;
  request.header.nlmsg_flags = NLM_F_REQUEST;
  request.body.sdiag_family = peer.ss_family;
  request.body.sdiag_protocol = IPPROTO_TCP;
  inet_diag_sockid& id = request.body.id;
  CopyEndpoint(peer, id.idiag_src, id.idiag_sport);
  CopyEndpoint(own, id.idiag_dst, id.idiag_dport);
  id.idiag_cookie[0] = id.idiag_cookie[1] = INET_DIAG_NOCOOKIE;

  struct {
    nlmsghdr header;
    inet_diag_msg body;
  } reply = {};
  const ScopedFd kernel(socket(AF_NETLINK, SOCK_DGRAM | SOCK_CLOEXEC, NETLINK_SOCK_DIAG));
  if (send(kernel.get(), &request, sizeof request, 0) != sizeof request ||
      recv(kernel.get(), &reply, sizeof reply, MSG_DONTWAIT) != sizeof reply ||
      reply.header.nlmsg_type != SOCK_DIAG_BY_FAMILY) {
    return std::nullopt;
  }
  // A socket that its process has closed seems to be root's.
  if (reply.body.idiag_state != kEstablished || reply.body.idiag_inode == 0) return std::nullopt;
  return reply.body.idiag_uid;
}

}  // namespace

std::string OtherUserAt(int socket) {
  const std::optional<uid_t> user = OwnerOfPeer(socket);
  if (!user) return "(unknown user)";
  return *user == 0 || *user == geteuid() ? "" : absl::StrCat("(user ", *user, ")");
}

}  // namespace kernelgate
