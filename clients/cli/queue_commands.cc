// The commands that hand sources to a server's queue, and fetch or cancel their grades later.

#include <grpcpp/grpcpp.h>

#include <set>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "base/status_macros.h"
#include "clients/cli/commands.h"
#include "clients/cli/connection.h"
#include "clients/cli/output.h"
#include "clients/cli/request.h"
#include "clients/cli/terminal.h"
#include "server/rpc/limits.h"

namespace kernelgate::cli {
namespace {

absl::StatusOr<v1::SubmitSourcesRequest> ReadBatch(const Arguments& arguments) {
  v1::SubmitSourcesRequest batch;
  for (const std::string& file : arguments.files) {
    v1::GradeSourceRequest& request = *batch.add_sources();
    KG_ASSIGN_OR_RETURN(request, ReadRequest(arguments, file));
    if (!arguments.request_id.empty() && arguments.files.size() > 1) {
      absl::StrAppend(request.mutable_request_id(), "/", batch.sources_size());
    }
    // Here too, since gRPC would refuse a far larger batch in its own words.
    KG_RETURN_IF_ERROR(CheckBatch(batch));
  }
  return batch;
}

}  // namespace

ExitCode Submit(const Arguments& arguments) {
  const absl::StatusOr<v1::SubmitSourcesRequest> batch = ReadBatch(arguments);
  if (!batch.ok()) return Fail(batch.status());
  v1::SubmitSourcesResponse response;
  const absl::Status status = Call(arguments, [&](Stub& stub, grpc::ClientContext* context) {
    return stub.SubmitSources(context, *batch, &response);
  });
  if (!status.ok()) return Fail(status);
  return Print(arguments, response, absl::StrJoin(response.ids(), "\n") + "\n");
}

ExitCode Wait(const Arguments& arguments) {
  v1::GetGradeRequest request;
  request.set_id(arguments.grade);
  v1::Grade grade;
  const absl::Status status = Call(arguments, [&](Stub& stub, grpc::ClientContext* context) {
    const ProgressLine line;
    line.Show(0, "waiting");
    return stub.WaitGrade(context, request, &grade);
  });
  if (!status.ok()) return Fail(status);
  return PrintGrade(arguments, grade);
}

ExitCode Cancel(const Arguments& arguments) {
  v1::SubmissionIds request;
  request.mutable_ids()->Add(arguments.grades.begin(), arguments.grades.end());
  v1::CancelSubmissionsResponse response;
  const absl::Status status = Call(arguments, [&](Stub& stub, grpc::ClientContext* context) {
    return stub.CancelSubmissions(context, request, &response);
  });
  if (!status.ok()) return Fail(status);
  const std::set<int64_t> cancelled(response.cancelled().begin(), response.cancelled().end());
  std::string text;
  for (const int64_t id : arguments.grades) {
    absl::StrAppend(
        &text, id, cancelled.contains(id) ? " is cancelled\n" : " has ended, or is still wanted\n");
  }
  return Print(arguments, response, text);
}

}  // namespace kernelgate::cli
