#include "server/rpc/checked_service.h"

#include <google/protobuf/descriptor.h>
#include <grpc/byte_buffer.h>
#include <grpcpp/support/sync_stream.h>

#include "absl/strings/str_cat.h"
#include "base/status_macros.h"
#include "server/rpc/request_fields.h"
#include "server/rpc/respond.h"

namespace kernelgate {
namespace {

using grpc::internal::MethodHandler;

class CheckingHandler final : public MethodHandler {
 public:
  CheckingHandler(MethodHandler& handler, const google::protobuf::Descriptor& type,
                  OpenCalls& calls)
      : handler_(handler), type_(type), calls_(calls) {}

  void RunHandler(const HandlerParameter& call) override {
    auto& context = *static_cast<grpc::ServerContext*>(call.server_context);
    // Given a failure and no request, the method's handler only sends the failure.
    const auto finish = [&](void* request, const grpc::Status& status) {
      handler_.RunHandler({call.call, &context, request, status, nullptr, nullptr});
    };
    const absl::Status admitted = calls_.Run(context, [&] {
      const absl::StatusOr<void*> request = Receive(*call.call, context);
      finish(request.value_or(nullptr), Respond(context, request.status()));
    });
    if (!admitted.ok()) finish(nullptr, Respond(context, admitted));
  }

 private:
  // Gives the parsed request, which the method's handler destroys.
  absl::StatusOr<void*> Receive(grpc::internal::Call& call, grpc::ServerContext& context) const {
    grpc::ByteBuffer pieces;
    grpc::Slice bytes;
    if (!grpc::internal::ServerReaderWriterBody<grpc::ByteBuffer, grpc::ByteBuffer>(&call, &context)
             .Read(&pieces) ||
        !pieces.DumpToSingleSlice(&bytes).ok()) {
      return absl::InvalidArgumentError("the call has no request");
    }
    pieces.Clear();
    calls_.NoteRequest(context, bytes.size());
    KG_RETURN_IF_ERROR(
        CheckFieldCount({reinterpret_cast<const char*>(bytes.begin()), bytes.size()}, type_));
    grpc_slice slice = bytes.c_slice();
    grpc_byte_buffer* const buffer = grpc_raw_byte_buffer_create(&slice, 1);
    grpc_slice_unref(slice);
    grpc::Status parsed;
    void* const request = handler_.Deserialize(call.call(), buffer, &parsed, nullptr);
    if (parsed.ok()) return request;
    return absl::InvalidArgumentError("the request is not a valid " + type_.full_name());
  }

  MethodHandler& handler_;
  const google::protobuf::Descriptor& type_;
  OpenCalls& calls_;
};

}  // namespace

CheckedService::CheckedService(grpc::Service& service, const char* full_name, OpenCalls& calls) {
  const google::protobuf::ServiceDescriptor& described =
      *google::protobuf::DescriptorPool::generated_pool()->FindServiceByName(full_name);
  // Generated code numbers its methods as the descriptor does.
  for (int index = 0; index < described.method_count(); ++index) {
    const google::protobuf::MethodDescriptor& method = *described.method(index);
    MethodHandler& handler = *(service.*&CheckedService::GetHandler)(index);
    paths_.push_back(absl::StrCat("/", full_name, "/", method.name()));
    AddMethod(new grpc::internal::RpcServiceMethod(
        paths_.back().c_str(), grpc::internal::RpcMethod::BIDI_STREAMING,
        new CheckingHandler(handler, *method.input_type(), calls)));
  }
}

}  // namespace kernelgate
