#include "sandbox/channel.h"

#include <poll.h>
#include <sys/socket.h>

#include <algorithm>
#include <cerrno>
#include <cstring>

#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "base/status_macros.h"
#include "sandbox/stopwatch.h"

namespace kernelgate::sandbox {
namespace {

struct alignas(cmsghdr) ControlBuffer {
  char bytes[CMSG_SPACE(Channel::kMaxDescriptors * sizeof(int))];
};

absl::Status PeerGone() { return absl::UnavailableError("the other process has gone"); }

absl::Status TooLarge(size_t size, size_t limit) {
  return absl::ResourceExhaustedError(
      absl::StrCat("a message of ", size, " bytes is over the limit of ", limit));
}

}  // namespace

class Channel::Countdown {
 public:
  explicit Countdown(absl::Time deadline) : allowed_(deadline - absl::Now()) {}

  // How long to wait before asking again. Zero when the time is up.
  absl::Duration NextWait() {
    if (allowed_ == absl::InfiniteDuration()) return absl::Hours(1);
    return std::clamp(allowed_ - stopwatch_.Read(), absl::ZeroDuration(), Stopwatch::kInterval);
  }

 private:
  const absl::Duration allowed_;
  Stopwatch stopwatch_;
};

absl::Status Channel::WaitUntilReady(int events, Countdown& countdown) {
  while (true) {
    const absl::Duration left = countdown.NextWait();
    const timespec timeout = absl::ToTimespec(left);
    pollfd watched = {socket_.get(), static_cast<int16_t>(events), 0};
    const int ready = ppoll(&watched, 1, &timeout, nullptr);
    if (ready > 0) return absl::OkStatus();
    if (ready < 0 && errno != EINTR) return SystemError("ppoll");
    if (left == absl::ZeroDuration()) return absl::DeadlineExceededError("no reply in time");
  }
}

absl::Status Channel::Send(absl::string_view message, const std::vector<int>& descriptors,
                           absl::Time deadline) {
  Countdown countdown(deadline);
  if (message.size() > max_message_bytes_) return TooLarge(message.size(), max_message_bytes_);
  if (descriptors.size() > kMaxDescriptors) return absl::InternalError("too many descriptors");
  const auto size = static_cast<uint32_t>(message.size());
  std::string frame(reinterpret_cast<const char*>(&size), sizeof size);
  absl::StrAppend(&frame, message);

  for (size_t sent = 0; sent < frame.size();) {
    KG_RETURN_IF_ERROR(WaitUntilReady(POLLOUT, countdown));
    iovec rest = {frame.data() + sent, frame.size() - sent};
    msghdr header = {};
    header.msg_iov = &rest;
    header.msg_iovlen = 1;
    ControlBuffer control = {};
    if (sent == 0 && !descriptors.empty()) {
      const size_t bytes = descriptors.size() * sizeof(int);
      header.msg_control = control.bytes;
      header.msg_controllen = CMSG_SPACE(bytes);
      cmsghdr* rights = CMSG_FIRSTHDR(&header);
      rights->cmsg_level = SOL_SOCKET;
      rights->cmsg_type = SCM_RIGHTS;
      rights->cmsg_len = CMSG_LEN(bytes);
      std::memcpy(CMSG_DATA(rights), descriptors.data(), bytes);
    }
    const ssize_t count = sendmsg(socket_.get(), &header, MSG_NOSIGNAL | MSG_DONTWAIT);
    if (count < 0 && errno != EINTR && errno != EAGAIN) return PeerGone();
    sent += std::max<ssize_t>(count, 0);
  }
  return absl::OkStatus();
}

absl::Status Channel::ReadExactly(void* data, size_t size, std::vector<ScopedFd>* descriptors,
                                  Countdown& countdown) {
  for (size_t received = 0; received < size;) {
    KG_RETURN_IF_ERROR(WaitUntilReady(POLLIN, countdown));
    iovec rest = {static_cast<char*>(data) + received, size - received};
    ControlBuffer control;
    msghdr header = {};
    header.msg_iov = &rest;
    header.msg_iovlen = 1;
    if (descriptors != nullptr) {
      header.msg_control = control.bytes;
      header.msg_controllen = sizeof control;
    }
    const ssize_t count = recvmsg(socket_.get(), &header, MSG_DONTWAIT | MSG_CMSG_CLOEXEC);
    if (count < 0 && (errno == EINTR || errno == EAGAIN)) continue;
    if (count <= 0) return PeerGone();
    received += count;

    const cmsghdr* rights = CMSG_FIRSTHDR(&header);
    if (descriptors == nullptr || rights == nullptr || rights->cmsg_type != SCM_RIGHTS) continue;
    std::vector<int> fds((rights->cmsg_len - CMSG_LEN(0)) / sizeof(int));
    std::memcpy(fds.data(), CMSG_DATA(rights), fds.size() * sizeof(int));
    for (const int fd : fds) descriptors->emplace_back(fd);
  }
  return absl::OkStatus();
}

absl::StatusOr<std::string> Channel::Receive(std::vector<ScopedFd>* descriptors,
                                             absl::Time deadline) {
  Countdown countdown(deadline);
  uint32_t size = 0;
  KG_RETURN_IF_ERROR(ReadExactly(&size, sizeof size, descriptors, countdown));
  if (size > max_message_bytes_) return TooLarge(size, max_message_bytes_);
  std::string message(size, '\0');
  KG_RETURN_IF_ERROR(ReadExactly(message.data(), size, nullptr, countdown));
  return message;
}

}  // namespace kernelgate::sandbox
