#include "server/rpc/reflection.h"

#include <google/protobuf/descriptor.h>
#include <google/protobuf/descriptor.pb.h>

#include <set>

#include "absl/strings/str_cat.h"
#include "base/status_macros.h"
#include "grpc/health/v1/health.pb.h"
#include "grpc/reflection/v1alpha/reflection.pb.h"
#include "server/rpc/connection_limit.h"
#include "server/rpc/respond.h"

namespace kernelgate {
namespace {

using google::protobuf::FileDescriptor;
using grpc::reflection::v1alpha::ServerReflectionRequest;
using grpc::reflection::v1alpha::ServerReflectionResponse;

constexpr size_t kMaxReflectionRequestBytes = 4096;

void AddFileAndImports(const FileDescriptor* file, std::set<const FileDescriptor*>& added,
                       ServerReflectionResponse& response) {
  if (!added.insert(file).second) return;
  google::protobuf::FileDescriptorProto described;
  file->CopyTo(&described);
  response.mutable_file_descriptor_response()->add_file_descriptor_proto(
      described.SerializeAsString());
  for (int i = 0; i < file->dependency_count(); ++i) {
    AddFileAndImports(file->dependency(i), added, response);
  }
}

// No message of ours has extensions.
ServerReflectionResponse Reflect(const ServerReflectionRequest& request,
                                 const std::vector<std::string>& services) {
  const auto& pool = *google::protobuf::DescriptorPool::generated_pool();
  ServerReflectionResponse response;
  response.set_valid_host(request.host());
  *response.mutable_original_request() = request;
  const FileDescriptor* const file =
      request.has_file_by_filename()
          ? pool.FindFileByName(request.file_by_filename())
          : pool.FindFileContainingSymbol(request.file_containing_symbol());
  if (file != nullptr) {
    std::set<const FileDescriptor*> added;
    AddFileAndImports(file, added, response);
  } else if (request.has_list_services()) {
    for (const std::string& name : services) {
      response.mutable_list_services_response()->add_service()->set_name(name);
    }
  } else if (const auto* type =
                 pool.FindMessageTypeByName(request.all_extension_numbers_of_type())) {
    response.mutable_all_extension_numbers_response()->set_base_type_name(type->full_name());
  } else {
    response.mutable_error_response()->set_error_code(grpc::NOT_FOUND);
    response.mutable_error_response()->set_error_message("there is no such file or symbol");
  }
  return response;
}

}  // namespace

ReflectionService::ReflectionService(std::vector<std::string> services)
    : services_(std::move(services)), calls_(kMaxReflectionCalls, "reflection calls") {
  // Naming a message of each also links its descriptors in.
  for (const auto* message : {grpc::health::v1::HealthCheckRequest::descriptor(),
                              ServerReflectionRequest::descriptor()}) {
    services_.push_back(message->file()->service(0)->full_name());
  }
  AddStream("/grpc.reflection.v1alpha.ServerReflection/ServerReflectionInfo",
            [this](grpc::ServerContext& context, ByteStream& stream) {
              return Respond(context, AnswerRequests(context, stream));
            });
}

absl::Status ReflectionService::AnswerRequests(const grpc::ServerContext& context,
                                               ByteStream& stream) {
  KG_ASSIGN_OR_RETURN(const CallLimit::Pass pass, calls_.Enter(HostOfPeer(context.peer())));
  for (grpc::ByteBuffer bytes; stream.Read(&bytes);) {
    ServerReflectionRequest request;
    grpc::Slice whole;
    if (bytes.Length() > kMaxReflectionRequestBytes || !bytes.DumpToSingleSlice(&whole).ok() ||
        !request.ParseFromArray(whole.begin(), static_cast<int>(whole.size()))) {
      return absl::InvalidArgumentError(
          absl::StrCat("the request is not one of reflection, within the limit of ",
                       kMaxReflectionRequestBytes >> 10, " KiB"));
    }
    const grpc::Slice reply(Reflect(request, services_).SerializeAsString());
    if (!stream.Write(grpc::ByteBuffer(&reply, 1))) break;
  }
  return absl::OkStatus();
}

}  // namespace kernelgate
