#include "server/rpc/checked_service.h"

#include <google/protobuf/descriptor.h>

#include <optional>

#include "absl/strings/str_cat.h"
#include "base/status_macros.h"
#include "server/rpc/request_fields.h"
#include "server/rpc/respond.h"

namespace kernelgate {
namespace {

absl::Status ReadAndParseRequest(UnreadCall& call, const google::protobuf::Descriptor& type,
                                 OpenCalls& calls) {
  const std::optional<grpc::Slice> bytes = call.ReadRequest();
  if (!bytes) return absl::InvalidArgumentError("the call has no request");
  calls.NoteRequest(call.context(), bytes->size());
  KG_RETURN_IF_ERROR(
      CheckFieldCount({reinterpret_cast<const char*>(bytes->begin()), bytes->size()}, type));
  if (call.Parse(*bytes)) return absl::OkStatus();
  return absl::InvalidArgumentError("the request is not a valid " + type.full_name());
}

void CheckAndRunCall(UnreadCall& call, const google::protobuf::Descriptor& type, OpenCalls& calls) {
  const absl::Status admitted = calls.Run(call.context(), [&] {
    const absl::Status parsed = ReadAndParseRequest(call, type, calls);
    if (parsed.ok()) {
      call.Run();
    } else {
      call.Refuse(Respond(call.context(), parsed));
    }
  });
  if (!admitted.ok()) call.Refuse(Respond(call.context(), admitted));
}

}  // namespace

CheckedService::CheckedService(grpc::Service& service, const char* full_name, OpenCalls& calls) {
  const google::protobuf::ServiceDescriptor& described =
      *google::protobuf::DescriptorPool::generated_pool()->FindServiceByName(full_name);
  // Generated code numbers its methods as the descriptor does.
  for (int index = 0; index < described.method_count(); ++index) {
    const google::protobuf::MethodDescriptor& method = *described.method(index);
    AddInFrontOf(service, index, absl::StrCat("/", full_name, "/", method.name()),
                 [type = method.input_type(), &calls](UnreadCall& call) {
                   CheckAndRunCall(call, *type, calls);
                 });
  }
}

}  // namespace kernelgate
