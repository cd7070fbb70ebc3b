// Ends a call.

#ifndef KERNELGATE_SERVER_RPC_RESPOND_H_
#define KERNELGATE_SERVER_RPC_RESPOND_H_

#include <grpcpp/server_context.h>

#include <cstddef>
#include <utility>

#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "base/text.h"
#include "server/rpc/limits.h"

namespace kernelgate {

inline grpc::Status Respond(grpc::ServerContext& context, const absl::Status& status) {
  // gRPC carries the message in a header, and clients refuse large headers.
  constexpr size_t kMaxBytes = 2000;
  if (const auto pause = PauseIn(status)) {
    context.AddTrailingMetadata(kPauseTrailer, absl::StrCat(absl::ToInt64Milliseconds(*pause)));
  }
  return {static_cast<grpc::StatusCode>(status.code()), Printable(status.message(), kMaxBytes)};
}

template <typename Message>
grpc::Status Respond(grpc::ServerContext& context, absl::StatusOr<Message> result,
                     Message* response) {
  if (!result.ok()) return Respond(context, result.status());
  *response = *std::move(result);
  return grpc::Status::OK;
}

}  // namespace kernelgate

#endif  // KERNELGATE_SERVER_RPC_RESPOND_H_
