#include "server/rpc/raw_service.h"

#include <grpc/byte_buffer.h>
#include <grpcpp/support/method_handler.h>

#include <utility>

namespace kernelgate {
namespace {

using grpc::internal::MethodHandler;

class CallOfGeneratedMethod final : public UnreadCall {
 public:
  CallOfGeneratedMethod(MethodHandler& method, grpc::internal::Call& call,
                        grpc::ServerContext& context)
      : method_(method), call_(call), context_(context) {}

  grpc::ServerContext& context() override { return context_; }

  std::optional<grpc::Slice> ReadRequest() override {
    grpc::internal::ServerReaderWriterBody<grpc::ByteBuffer, grpc::ByteBuffer> stream(&call_,
                                                                                      &context_);
    grpc::ByteBuffer pieces;
    grpc::Slice bytes;
    if (!stream.Read(&pieces) || !pieces.DumpToSingleSlice(&bytes).ok()) return std::nullopt;
    return bytes;
  }

  bool Parse(const grpc::Slice& request) override {
    grpc_slice slice = request.c_slice();
    grpc_byte_buffer* const buffer = grpc_raw_byte_buffer_create(&slice, 1);
    grpc_slice_unref(slice);
    grpc::Status parsed;
    request_ = method_.Deserialize(call_.call(), buffer, &parsed, nullptr);
    return parsed.ok();
  }

  void Run() override {
    method_.RunHandler({&call_, &context_, request_, grpc::Status::OK, nullptr, nullptr});
  }

  // Given a failure and no request, the method's handler only sends the failure.
  void Refuse(const grpc::Status& failure) override {
    method_.RunHandler({&call_, &context_, nullptr, failure, nullptr, nullptr});
  }

 private:
  MethodHandler& method_;
  grpc::internal::Call& call_;
  grpc::ServerContext& context_;
  void* request_ = nullptr;  // The method's handler destroys it.
};

class UnreadCallHandler final : public MethodHandler {
 public:
  UnreadCallHandler(MethodHandler& method, std::function<void(UnreadCall&)> handler)
      : method_(method), handler_(std::move(handler)) {}

  void RunHandler(const HandlerParameter& parameter) override {
    CallOfGeneratedMethod call(method_, *parameter.call,
                               *static_cast<grpc::ServerContext*>(parameter.server_context));
    handler_(call);
  }

 private:
  MethodHandler& method_;
  const std::function<void(UnreadCall&)> handler_;
};

}  // namespace

void RawService::AddStream(std::string path,
                           std::function<grpc::Status(grpc::ServerContext&, ByteStream&)> handler) {
  AddHandler(
      std::move(path),
      new grpc::internal::BidiStreamingHandler<RawService, grpc::ByteBuffer, grpc::ByteBuffer>(
          [handler = std::move(handler)](RawService*, grpc::ServerContext* context,
                                         ByteStream* stream) { return handler(*context, *stream); },
          this));
}

void RawService::AddInFrontOf(grpc::Service& service, int index, std::string path,
                              std::function<void(UnreadCall&)> handler) {
  MethodHandler& method = *(service.*&RawService::GetHandler)(index);
  AddHandler(std::move(path), new UnreadCallHandler(method, std::move(handler)));
}

void RawService::AddHandler(std::string path, MethodHandler* handler) {
  paths_.push_back(std::move(path));
  AddMethod(new grpc::internal::RpcServiceMethod(
      paths_.back().c_str(), grpc::internal::RpcMethod::BIDI_STREAMING, handler));
}

}  // namespace kernelgate
