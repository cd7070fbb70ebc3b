#include "server/rpc/connection_limit.h"

#include <fcntl.h>
#include <netdb.h>
#include <sys/socket.h>
#include <sys/stat.h>

#include <algorithm>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/strip.h"
#include "absl/time/clock.h"
#include "base/acceptor.h"
#include "base/files.h"
#include "base/local_user.h"

namespace kernelgate {
namespace {

// 0 if it is closed.
ino_t InodeOfSocket(int socket) {
  struct stat file = {};
  return fstat(socket, &file) == 0 && S_ISSOCK(file.st_mode) ? file.st_ino : 0;
}

void ShutDownSocket(int socket, ino_t inode) {
  // Through a copy, since gRPC may close the descriptor, and another thread reuse it, at any time.
  const ScopedFd copy(fcntl(socket, F_DUPFD_CLOEXEC, 0));
  if (InodeOfSocket(copy.get()) == inode) shutdown(copy.get(), SHUT_RDWR);
}

// Without an IPv6 address's zone, and with IPv4 as it is written alone.
std::string PlainHost(absl::string_view host) {
  return std::string(absl::StripPrefix(host.substr(0, host.find('%')), "::ffff:"));
}

}  // namespace

std::string HostOfPeer(absl::string_view peer) {
  // As in ipv4:127.0.0.1:4000 or ipv6:%5B::1%5D:4000.
  if (!absl::ConsumePrefix(&peer, "ipv4:") && !absl::ConsumePrefix(&peer, "ipv6:")) return "local";
  return PlainHost(absl::StrReplaceAll(peer.substr(0, peer.rfind(':')),
                                       {{"%5B", ""}, {"%5D", ""}, {"[", ""}, {"]", ""}}));
}

ConnectionLimit::~ConnectionLimit() {
  stopped_.Notify();
  if (watcher_.joinable()) watcher_.join();
}

void ConnectionLimit::Add(int socket) {
  if (!watcher_.joinable()) watcher_ = std::thread(&ConnectionLimit::WatchBuffers, this);
  Entry entry;
  entry.inode = InodeOfSocket(socket);
  sockaddr_storage address = {};
  socklen_t size = sizeof address;
  getpeername(socket, reinterpret_cast<sockaddr*>(&address), &size);
  char host[NI_MAXHOST];
  char port[NI_MAXSERV];
  if (address.ss_family == AF_UNIX) {
    ucred client = {};
    size = sizeof client;
    getsockopt(socket, SOL_SOCKET, SO_PEERCRED, &client, &size);
    entry.attributed = true;
    entry.holder = absl::StrCat("process ", client.pid);
  } else if (getnameinfo(reinterpret_cast<sockaddr*>(&address), size, host, sizeof host, port,
                         sizeof port, NI_NUMERICHOST | NI_NUMERICSERV) == 0) {
    entry.peer = absl::StrCat(PlainHost(host), ":", port);
    entry.other_user = OtherUserAt(socket);
  }
  {
    const absl::MutexLock lock(&mutex_);
    if (const auto closed = entries_.find(socket); closed != entries_.end()) Forget(closed);
  }
  MakeRoom();
  const absl::MutexLock lock(&mutex_);
  entry.serial = ++added_;
  by_peer_[entry.peer] = socket;
  entries_[socket] = std::move(entry);
}

ConnectionLimit::Entry* ConnectionLimit::EntryOf(absl::string_view peer) {
  const auto found =
      by_peer_.find(absl::StrCat(HostOfPeer(peer), ":", peer.substr(peer.rfind(':') + 1)));
  return found == by_peer_.end() ? nullptr : &entries_.at(found->second);
}

void ConnectionLimit::Attribute(absl::string_view peer, const std::string& holder) {
  const absl::MutexLock lock(&mutex_);
  Entry* const entry = EntryOf(peer);
  if (entry == nullptr) return;
  entry->attributed = true;
  entry->holder = holder;
}

std::optional<std::string> ConnectionLimit::OtherUserOf(absl::string_view peer) {
  const absl::MutexLock lock(&mutex_);
  const Entry* const entry = EntryOf(peer);
  return entry == nullptr ? std::nullopt : std::optional(entry->other_user);
}

void ConnectionLimit::Deliver(absl::string_view peer, int64_t bytes) {
  const absl::MutexLock lock(&mutex_);
  // With an allowance for the call's headers, and the framing of HTTP/2 and TLS.
  if (Entry* const entry = EntryOf(peer)) entry->delivered += bytes + bytes / 128 + 512;
}

ConnectionLimit::Entries::iterator ConnectionLimit::Forget(Entries::iterator entry) {
  // A newer connection may have come from the same port.
  const auto named = by_peer_.find(entry->second.peer);
  if (named != by_peer_.end() && named->second == entry->first) by_peer_.erase(named);
  return entries_.erase(entry);
}

ConnectionLimit::Entries::iterator ConnectionLimit::ChooseToClose() {
  std::map<absl::string_view, int> held;
  int strangers = 0;
  for (const auto& [socket, entry] : entries_)
    ++(entry.attributed ? held[entry.holder] : strangers);
  const bool take_stranger = strangers >= std::max(1, limit_ / 8);
  const auto urgency = [&](const Entries::value_type& one) {
    const Entry& entry = one.second;
    if (take_stranger) return std::pair<int, int64_t>(!entry.attributed, -entry.serial);
    return std::pair<int, int64_t>(entry.attributed ? held[entry.holder] : 0, entry.serial);
  };
  return std::ranges::max_element(entries_, {}, urgency);
}

void ConnectionLimit::MakeRoom() {
  int socket = -1;
  ino_t inode = 0;
  {
    const absl::MutexLock lock(&mutex_);
    if (std::ssize(entries_) < limit_) return;
    // A flood must not cost a system call for every open connection at each new one.
    if (absl::Now() - swept_ > absl::Microseconds(10) * limit_) {
      for (auto at = entries_.begin(); at != entries_.end();) {
        at = InodeOfSocket(at->first) == at->second.inode ? std::next(at) : Forget(at);
      }
      swept_ = absl::Now();
      if (std::ssize(entries_) < limit_) return;
    }
    const auto chosen = ChooseToClose();
    socket = chosen->first;
    inode = chosen->second.inode;
    Forget(chosen);
  }
  ShutDownSocket(socket, inode);
  // Otherwise connections could come faster than gRPC closes them.
  const absl::Time deadline = absl::Now() + absl::Milliseconds(500);
  while (InodeOfSocket(socket) == inode && absl::Now() < deadline) {
    absl::SleepFor(absl::Microseconds(100));
  }
}

void ConnectionLimit::WatchBuffers() {
  for (absl::Duration took; !stopped_.WaitForNotificationWithTimeout(
           std::clamp(10 * took, absl::Milliseconds(50), absl::Milliseconds(250)));) {
    const absl::Time start = absl::Now();
    EnforceBudgets();
    took = absl::Now() - start;
  }
}

void ConnectionLimit::EnforceBudgets() {
  struct Buffered {
    int socket;
    ino_t inode;
    int64_t bytes;
  };
  for (const bool attributed : {false, true}) {
    std::vector<Buffered> all;
    {
      const absl::MutexLock lock(&mutex_);
      for (const auto& [socket, entry] : entries_) {
        if (entry.attributed == attributed) all.push_back({socket, entry.inode, -entry.delivered});
      }
    }
    int64_t total = 0;
    for (Buffered& one : all) {
      const int64_t received = BytesReceivedOn(one.socket);
      const bool open = InodeOfSocket(one.socket) == one.inode;
      one.bytes = open ? std::max<int64_t>(0, one.bytes + received) : 0;
      total += one.bytes;
    }
    const int64_t budget = attributed ? kHoldersBytes : kStrangersBytes;
    if (total <= budget) continue;
    std::ranges::sort(all, std::greater(), &Buffered::bytes);
    for (auto most = all.begin(); total > budget; total -= most++->bytes) {
      ShutDownSocket(most->socket, most->inode);
    }
  }
}

}  // namespace kernelgate
