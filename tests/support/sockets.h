// Clients that do less than a proper one would, for a server that the test has started on loopback.

#ifndef KERNELGATE_TESTS_SUPPORT_SOCKETS_H_
#define KERNELGATE_TESTS_SUPPORT_SOCKETS_H_

#include <arpa/inet.h>
#include <grpcpp/grpcpp.h>
#include <poll.h>
#include <sys/socket.h>

#include <memory>
#include <stdexcept>
#include <string>

#include "absl/time/clock.h"
#include "base/files.h"
#include "server/server.h"

namespace kernelgate {

class RawSocket {
 public:
  // Connects to the port of `address` on 127.0.0.1.
  explicit RawSocket(const std::string& address)
      : socket_(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)) {
    sockaddr_in server = {};
    server.sin_family = AF_INET;
    server.sin_port = htons(std::stoi(address.substr(address.rfind(':') + 1)));
    server.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
    if (connect(socket_.get(), reinterpret_cast<sockaddr*>(&server), sizeof server) != 0) {
      throw std::runtime_error(SystemError("connect").ToString());
    }
  }

  int descriptor() const { return socket_.get(); }

  // False once the server has closed the connection.
  bool Send(const std::string& bytes) const {
    return send(socket_.get(), bytes.data(), bytes.size(), MSG_NOSIGNAL) == std::ssize(bytes);
  }

  bool IsClosed() const {
    pollfd watched = {socket_.get(), POLLRDHUP, 0};
    return poll(&watched, 1, 0) > 0;
  }

  std::string ReadToEnd() const {
    std::string text;
    char bytes[4096];
    for (ssize_t count = 0; (count = recv(socket_.get(), bytes, sizeof bytes, 0)) > 0;) {
      text.append(bytes, count);
    }
    return text;
  }

 private:
  ScopedFd socket_;
};

// On a connection of its own, whose window stays small, so that an unread stream soon stalls.
inline std::shared_ptr<grpc::Channel> OwnChannel(const std::string& address) {
  PrepareGrpc();
  grpc::ChannelArguments arguments;
  arguments.SetInt(GRPC_ARG_USE_LOCAL_SUBCHANNEL_POOL, 1);
  arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
  arguments.SetInt(GRPC_ARG_HTTP2_BDP_PROBE, 0);
  return grpc::CreateCustomChannel(address, grpc::InsecureChannelCredentials(), arguments);
}

// A call of any method, which sends and reads only when it is told to.
class ManualCall {
 public:
  ManualCall(std::shared_ptr<grpc::Channel> channel, std::string method,
             const std::string& token = "",
             grpc_compression_algorithm compression = GRPC_COMPRESS_NONE)
      : channel_(std::move(channel)), method_(std::move(method)) {
    context_.set_deadline(absl::ToChronoTime(absl::Now() + absl::Minutes(1)));
    context_.set_compression_algorithm(compression);
    if (!token.empty()) context_.AddMetadata("authorization", "Bearer " + token);
    stream_.reset(
        grpc::internal::ClientReaderWriterFactory<grpc::ByteBuffer, grpc::ByteBuffer>::Create(
            channel_.get(), {method_.c_str(), grpc::internal::RpcMethod::BIDI_STREAMING},
            &context_));
  }
  ~ManualCall() { context_.TryCancel(); }

  ManualCall& Send(const std::string& request) {
    const grpc::Slice slice(request);
    stream_->Write(grpc::ByteBuffer(&slice, 1));
    return *this;
  }

  // Empty if the call has ended.
  std::string Read() {
    grpc::ByteBuffer message;
    grpc::Slice bytes;
    if (!stream_->Read(&message) || !message.DumpToSingleSlice(&bytes).ok()) return "";
    return {bytes.begin(), bytes.end()};
  }

  // Reads what is left.
  absl::StatusOr<bool> Finish() {
    for (grpc::ByteBuffer message; stream_->Read(&message);) {
    }
    const grpc::Status status = stream_->Finish();
    if (status.ok()) return true;
    return absl::Status(static_cast<absl::StatusCode>(status.error_code()), status.error_message());
  }

 private:
  const std::shared_ptr<grpc::Channel> channel_;
  const std::string method_;
  grpc::ClientContext context_;
  std::unique_ptr<grpc::ClientReaderWriter<grpc::ByteBuffer, grpc::ByteBuffer>> stream_;
};

inline std::string Repeated(const std::string& text, size_t times) {
  std::string all = text;
  while (all.size() < text.size() * times) all += all;
  all.resize(text.size() * times);
  return all;
}

}  // namespace kernelgate

#endif  // KERNELGATE_TESTS_SUPPORT_SOCKETS_H_
