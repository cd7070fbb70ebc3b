// A gRPC service whose synchronous methods see a request's bytes before anything parses them.
//
// This is the one place that uses grpc::internal, as generated code does. gRPC has no public way to
// the same end: a generated synchronous method gets its request already parsed, an interceptor
// cannot refuse a call, and the raw and generic services are only asynchronous.

#ifndef KERNELGATE_SERVER_RPC_RAW_SERVICE_H_
#define KERNELGATE_SERVER_RPC_RAW_SERVICE_H_

#include <grpcpp/impl/service_type.h>
#include <grpcpp/server_context.h>
#include <grpcpp/support/byte_buffer.h>
#include <grpcpp/support/slice.h>
#include <grpcpp/support/sync_stream.h>

#include <deque>
#include <functional>
#include <optional>
#include <string>

namespace kernelgate {

// A call of a generated method, of which only the headers have been read. It must be ended once,
// by Run or by Refuse. Not thread-safe.
class UnreadCall {
 public:
  virtual ~UnreadCall() = default;

  virtual grpc::ServerContext& context() = 0;

  // Waits for the request. Nothing if the client sends none.
  virtual std::optional<grpc::Slice> ReadRequest() = 0;
  // False if the bytes are not the method's request. If they are, Run must follow.
  virtual bool Parse(const grpc::Slice& request) = 0;

  // Runs the generated method on the parsed request, and sends its replies and its status.
  virtual void Run() = 0;
  // Sends only `failure`, which is not OK.
  virtual void Refuse(const grpc::Status& failure) = 0;
};

// To gRPC each of its methods is a stream, which begins as soon as its headers have come. Handlers
// run on many threads at once. A `path` is "/package.Service/Method".
class RawService : public grpc::Service {
 protected:
  using ByteStream = grpc::ServerReaderWriter<grpc::ByteBuffer, grpc::ByteBuffer>;

  // A method that streams both ways.
  void AddStream(std::string path,
                 std::function<grpc::Status(grpc::ServerContext&, ByteStream&)> handler);

  // A method that stands in for the one at `index` of `service`, which is a generated synchronous
  // service and must outlive this. That method takes one request.
  void AddInFrontOf(grpc::Service& service, int index, std::string path,
                    std::function<void(UnreadCall&)> handler);

 private:
  void AddHandler(std::string path, grpc::internal::MethodHandler* handler);

  std::deque<std::string> paths_;  // gRPC keeps pointers to them.
};

}  // namespace kernelgate

#endif  // KERNELGATE_SERVER_RPC_RAW_SERVICE_H_
